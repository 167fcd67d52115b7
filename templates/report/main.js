import { isComposing } from "./composer.js";
import { drawGrid } from "./grid.js";
import { startKeys } from "./keys.js";
import { drawOverview } from "./overview.js";
import { startPanel } from "./panel.js";
import { byId } from "./parts.js";
import { dismissRefusals, drawWarnings, followServer, review } from "./server.js";

drawOverview();
drawGrid();
drawWarnings();
startPanel();
startKeys();
byId("dismiss").addEventListener("click", dismissRefusals);
if (review) followServer(isComposing);
