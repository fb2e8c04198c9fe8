"""`diderot_executable` and `diderot_library`. File names inside a program are relative to its rule's package."""

_COMMON_ATTRIBUTES = {
    "src": attr.label(mandatory = True, allow_single_file = [".diderot", ".ddro"]),
    "data": attr.label_list(allow_files = True, doc = "The images and sequences that the program names."),
    "target": attr.string(default = "parallel", values = ["sequential", "parallel", "cuda", "opencl"]),
    "cpu": attr.string(doc = "As in -march. The default is portable, since Bazel's caches are shared among machines."),
    "double": attr.bool(),
    "long_int": attr.bool(),
    "snapshot": attr.bool(),
    "constants": attr.string_dict(doc = "Values for the program's constants."),
    "options": attr.string_list(doc = "Any other flags of `dbuild compile`."),
    "_compile": attr.label(default = "//:compile.sh", allow_single_file = True),
    "_dbuild": attr.label(default = "@dbuild//:dbuild", allow_single_file = True),
}

def _compile(ctx, flags, products):
    package = ctx.label.package
    if ctx.label.repo_name:
        package = "../%s/%s" % (ctx.label.repo_name, package)
    source = ctx.file.src
    files = depset([source] + ctx.files.data).to_list()

    args = ctx.actions.args().add(ctx.file._dbuild).add(package).add(source.short_path)
    for file in files:
        args.add(file).add(file.short_path)
    args.add("--").add_all(products).add("--")
    args.add_all(flags).add("--target=" + ctx.attr.target).add("--cpu=" + (ctx.attr.cpu or "portable"))
    for switch in ["double", "long_int", "snapshot"]:
        if getattr(ctx.attr, switch):
            args.add("--" + switch.replace("_", "-"))
    if ctx.var["COMPILATION_MODE"] == "dbg":
        args.add("-g")
    args.add_all(["--C%s=%s" % constant for constant in ctx.attr.constants.items()]).add_all(ctx.attr.options)
    args.add("-o", ".products/" + ctx.label.name.split("/")[-1])

    ctx.actions.run(
        executable = ctx.file._compile,
        arguments = [args],
        inputs = files + [ctx.file._dbuild],
        outputs = products,
        env = {"PATH": "/usr/bin:/bin"},
        execution_requirements = {"no-sandbox": "", "no-remote-exec": ""},
        mnemonic = "Diderot",
        progress_message = "Building the Diderot program %{label}",
    )

def _executable(ctx):
    program = ctx.actions.declare_file(ctx.label.name)
    _compile(ctx, ["--exec"], [program])
    return [DefaultInfo(executable = program, runfiles = ctx.runfiles(ctx.files.data))]

diderot_executable = rule(_executable, attrs = _COMMON_ATTRIBUTES, executable = True)

def _library(ctx):
    flags = ["--namespace=" + ctx.attr.namespace]
    if ctx.outputs.code.extension == "o":
        flags.append("--static")
    products = [ctx.outputs.code, ctx.outputs.header]
    if ctx.outputs.description:
        flags.append("--json")
        products.append(ctx.outputs.description)
    _compile(ctx, flags, products)
    return [DefaultInfo(files = depset(products), runfiles = ctx.runfiles(ctx.files.data))]

_diderot_library = rule(
    _library,
    attrs = _COMMON_ATTRIBUTES | {
        "namespace": attr.string(default = "Diderot"),
        "code": attr.output(mandatory = True),
        "header": attr.output(mandatory = True),
        "description": attr.output(),
    },
)

def diderot_library(name, shared = False, json = False, **attributes):
    """Makes NAME.h and NAME.o, or NAME.so if `shared`, for the `srcs` of a C or C++ rule; with `json`, NAME.json too."""
    _diderot_library(
        name = name,
        code = name + (".so" if shared else ".o"),
        header = name + ".h",
        description = name + ".json" if json else None,
        **attributes
    )
