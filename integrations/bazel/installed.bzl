"""Finds this machine's dbuild, and wraps it in a script that actions can run without Bazel's caller's environment."""

# Without its size, dbuild would shrink the shared cache to the default.
_CACHE = ["HOME", "XDG_CACHE_HOME", "DBUILD_CACHE_DIR", "DBUILD_CACHE_SIZE"]
_TOOLS = ["PATH", "CXX", "NVCC", "NVCC_CCBIN", "CUDA_HOME", "DBUILD_CXXFLAGS", "DBUILD_NVCCFLAGS"]
_SEARCH_PATHS = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"]
_PASSED_ON = _CACHE + _TOOLS + _SEARCH_PATHS

def _quote(text):
    return "'" + text.replace("'", "'\\''") + "'"

def _installed_dbuild(ctx):
    dbuild = ctx.getenv("DBUILD") or ctx.which("dbuild")
    if not dbuild:
        fail("dbuild is not on the PATH. Install it, or name it with --repo_env=DBUILD=/path/to/dbuild.")
    lines = ["#!/bin/sh"]

    # The script is an input of every action, so naming the tools in it makes Bazel rebuild after an upgrade.
    for tool in [dbuild, ctx.getenv("CXX") or "g++", ctx.getenv("NVCC") or "nvcc"]:
        found = ctx.path(tool) if "/" in str(tool) else ctx.which(tool)
        if found and found.exists:
            ctx.watch(found.realpath)
            lines.append("# " + ctx.execute(["sha256sum", found.realpath]).stdout[:64])

    # dbuild's command holds a digest of its code, but not of the runtime's sources.
    runtime = ctx.path(dbuild).realpath.dirname.dirname.get_child("runtime")
    if runtime.exists:
        ctx.watch_tree(runtime)
        hashing = "find . -type f -exec sha256sum {} + | sort | sha256sum"
        lines.append("# " + ctx.execute(["sh", "-c", hashing], working_directory = str(runtime)).stdout[:64])

    lines += ["export %s=%s" % (name, _quote(ctx.getenv(name))) for name in _PASSED_ON if ctx.getenv(name)]
    lines.append('exec %s "$@"\n' % _quote(str(dbuild)))
    ctx.file("dbuild", "\n".join(lines), executable = True)
    ctx.file("BUILD.bazel", 'exports_files(["dbuild"])\n')

installed_dbuild = repository_rule(_installed_dbuild, local = True, configure = True)
