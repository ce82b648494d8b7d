const { seededPicker, treeOf } = require("../support/files.js");
const { snapshot } = require("../support/snapshots.js");
const { outcomeOf, randomCall, TreeModel } = require("../support/tree-model.js");

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  "random calls agree with a model, seed %i",
  async (seed) => {
    const [pick, fs, model] = [seededPicker(seed), await treeOf(), new TreeModel()];
    for (let step = 1; step <= 400; step++) {
      const call = randomCall(pick);
      const label = `step ${step}: ${call[0]} ${call[1]}`;
      expect([label, await outcomeOf(fs, call)]).toEqual([label, await outcomeOf(model, call)]);
      if (step % 25 === 0) expect(await snapshot(fs)).toEqual(model.entries);
    }
  },
);
