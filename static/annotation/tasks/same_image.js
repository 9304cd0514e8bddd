// Compare two captions, whose image is shown once.

import crossPair from "./cross_pair.js";

export default { ...crossPair, pictured: (sides) => sides.slice(0, 1) };
