import type { Site } from "../../core/model/stacks";
import { formatSite } from "../../core/wording/units";
import { usePanel } from "../panel-context";
import { Wrappable } from "./prose";

/** Opens the line in the editor. In an exported page, and for code that has no file, it is only text. */
export function SourceLink({ site, label }: { site: Site; label?: string }) {
  const { post } = usePanel();
  const { file, line } = site;
  // A bare `__init__.py` could be any package's.
  const folder = /([^\\/]+[\\/])__(?:init|main)__\.py$/.exec(file)?.[1] ?? "";
  const text = <Wrappable text={label ?? folder + formatSite(site)} />;
  const title = line > 0 ? `${file}:${line}` : file;
  if (!post || /^<.*>$/.test(file)) {
    return (
      <span class="source" title={title}>
        {text}
      </span>
    );
  }
  const open = () => post({ type: "openSource", file, line: Math.max(line, 1) });
  return (
    <button type="button" class="source link" title={`Open ${title}`} onClick={open}>
      {text}
    </button>
  );
}

/** ` in main()`, or nothing at module level, where the name adds nothing. */
export function InFunction({ name }: { name: string }) {
  return name && name !== "<module>" ? <span class="quiet"> in {name}</span> : null;
}
