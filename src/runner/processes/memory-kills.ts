// helper/leakline/peak/memory_kills.py does the same for leakline.pyz.
import { readFileSync } from "node:fs";

/** How many processes of this one's cgroup the kernel has killed for lack of memory. 0 where it does not say. */
export function countMemoryKills(root = "/"): number {
  const groups = textOf(`${root}proc/self/cgroup`).matchAll(/^\d+:((?:[^:\n]*,)?memory(?:,[^:\n]*)?|):(.*)$/gm);
  for (const [, controllers, group] of groups) {
    const [mount, name] = controllers ? ["/memory", "memory.oom_control"] : ["", "memory.events"];
    // A container may see its own group at the top.
    for (const folder of [group, ""]) {
      const count = /^oom_kill (\d+)$/m.exec(textOf(`${root}sys/fs/cgroup${mount}${folder}/${name}`));
      if (count) return Number(count[1]);
    }
  }
  return 0;
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
