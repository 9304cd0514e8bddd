// Each task's script, by the task's name. It says which `prompt` to show, whether the sides are `lettered`,
// which sides are `pictured`, and the `options` to answer with, each with its keys.

import cross_pair from "./cross_pair.js";
import rating from "./rating.js";
import same_image from "./same_image.js";

export const TASKS = { rating, cross_pair, same_image };
