import type { Panels } from "./panels/panels";
import type { PanelServices } from "./panels/run-panel";

/** The long-lived parts of the extension, which commands work with. */
export interface Services extends PanelServices {
  panels: Panels;
}
