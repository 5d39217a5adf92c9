import { delimiter, join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT, scratch } from "../../../test/support/cli";
import { activate } from "./activation";

const PATH = process.env.PATH ?? "";
const target = (env: Record<string, string>) => ({ python: "", distFolder: join(ROOT, "src"), cwd: ".", env });

describe.skipIf(process.platform === "win32")("activation", () => {
  it("gives a conda environment its PATH, its declared variables and what its scripts export, once", async () => {
    const folder = scratch({
      "$(my) env/conda-meta/state": '{"env_vars": {"CHOSEN": "by the user"}}',
      "$(my) env/etc/conda/env_vars.d/tool.json": '{"CHOSEN": "by a package", "TOOL": "on"}',
      "$(my) env/etc/conda/activate.d/gxx.sh": 'echo hello\nexport CXX="$CONDA_PREFIX/g++\n$TOOL" FLAGS="-O2 $FLAGS"',
    });
    const prefix = join(folder, "$(my) env");
    const activated = await activate(target({ PATH, FLAGS: "-g" }), prefix);
    expect(activated).toEqual({
      PATH: join(prefix, "bin") + delimiter + PATH,
      CONDA_PREFIX: prefix,
      CONDA_DEFAULT_ENV: "$(my) env",
      CHOSEN: "by the user",
      TOOL: "on",
      CXX: `${prefix}/g++\non`,
      FLAGS: "-O2 -g",
    });
    expect(await activate(target(activated), prefix)).toEqual(activated);
  });

  it("gives a virtual environment its PATH, and changes nothing for a system's Python", async () => {
    const venv = scratch({ "pyvenv.cfg": "" });
    expect(await activate(target({ PATH }), venv)).toEqual({ PATH: `${venv}/bin:${PATH}`, VIRTUAL_ENV: venv });
    expect(await activate(target({ PATH }), scratch())).toEqual({ PATH });
  });
});
