// Usage: node run_in_pyodide.mjs WHEEL PROGRAM.py
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [wheel, program] = process.argv.slice(2);
const pyodide = await loadPyodide();
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
pyodide.unpackArchive(new Uint8Array(readFileSync(wheel)), "wheel", { extractDir });
pyodide.mountNodeFS("/mnt", process.cwd());
pyodide.FS.chdir("/mnt");
pyodide.globals.set("source", readFileSync(program, "utf8"));
try {
  pyodide.runPython(`
try:
    exec(source, {"__name__": "__main__"})
except SystemExit as exit:
    if exit.code:
        raise RuntimeError(f"exit status {exit.code}")
`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
