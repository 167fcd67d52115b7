import { drawGrid } from "./grid.js";
import { drawOverview } from "./overview.js";

drawOverview();
drawGrid();
