import { isComposing } from "./composer.js";
import { review } from "./data.js";
import { drawGrid } from "./grid.js";
import { startKeys } from "./keys.js";
import { drawOverview } from "./overview.js";
import { startPanel } from "./panel.js";
import { drawWarnings, followServer } from "./server.js";

drawOverview();
drawGrid();
drawWarnings();
startPanel();
startKeys();
if (review) followServer(isComposing);
