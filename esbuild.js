// Builds dist/. `node esbuild.js cli helper` builds only the named parts.
const { chmodSync, cpSync, rmSync } = require("node:fs");
const esbuild = require("esbuild");

const shared = { bundle: true, logLevel: "warning", minifyWhitespace: true, minifySyntax: true };
const forNode = { ...shared, platform: "node", target: "node20", mainFields: ["module", "main"] };

const WITHOUT_NODE = "./src/cli/in-notebook/without-node.ts";

const bundle = (name, options) => () =>
  esbuild.build({ entryPoints: [`./src/${name}/main`], outfile: `dist/${name}.js`, ...options });

const script = (file, name) => async () => (await import(file))[name]();

const parts = {
  async cli() {
    await bundle("cli", { ...forNode, banner: { js: "#!/usr/bin/env node" } })();
    chmodSync("dist/cli.js", 0o755);
  },
  extension: bundle("extension", { ...forNode, external: ["vscode"] }),
  "language-server": bundle("language-server", forNode),
  "debug-adapter": bundle("debug-adapter", forNode),
  webview: bundle("webview", { ...shared, platform: "browser", target: "es2022" }),
  helper() {
    for (const folder of ["boot", "leakline"]) rmSync(`dist/helper/${folder}`, { recursive: true, force: true });
    const isShipped = (path) => !/(_test\.py|conftest\.py|recording.records\.py|__pycache__)$/.test(path);
    cpSync("src/helper", "dist/helper", { recursive: true, filter: isShipped });
  },
  tracer: script("./scripts/build-tracer.mjs", "buildTracer"),
  async pyz() {
    await bundle("cli/in-notebook", {
      ...forNode,
      outfile: "dist/summary.js",
      format: "iife",
      globalName: "leakline",
      minify: true,
      alias: { "node:path": WITHOUT_NODE },
      inject: [WITHOUT_NODE],
    })();
    await script("./scripts/build-pyz.mjs", "buildPyz")();
  },
};

async function main(names) {
  process.chdir(__dirname);
  for (const name of names.length > 0 ? names : Object.keys(parts)) await parts[name]();
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
