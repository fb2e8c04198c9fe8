// The package has no types of its own.
declare module "seek-bzip" {
  const bzip: { decode(compressed: Uint8Array): Buffer };
  export default bzip;
}
