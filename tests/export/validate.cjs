// Runs Khronos' validator on each file named, and prints a line of JSON for each.
const fs = require("fs/promises");
const path = require("path");
const { validateBytes } = require("gltf-validator");

(async () => {
  for (const file of process.argv.slice(2)) {
    const externalResourceFunction = (uri) => fs.readFile(path.resolve(path.dirname(file), decodeURIComponent(uri)));
    const { issues } = await validateBytes(await fs.readFile(file), { externalResourceFunction, maxIssues: 100 });
    console.log(JSON.stringify({ file, ...issues }));
  }
})();
