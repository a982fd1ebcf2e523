// The demo, as a visitor uses it. Its styles are tiny stand-ins: starry inverts, wave halves and scream quarters.

import { describe } from "node:test";

import { testDownloads } from "./demo/downloads.js";
import { testRaces } from "./demo/races.js";
import { testModels } from "./demo/models.js";
import { testFailures } from "./demo/failures.js";
import { testResults, testVideo } from "./demo/results.js";
import { testScreens } from "./demo/screens.js";
import { testRealInput } from "./demo/real-input.js";
import { testStartUp } from "./demo/start-up.js";
import { BROWSERS, useBrowser } from "./support/suite.js";

for (const browser of BROWSERS) {
  describe(`the demo in ${browser}`, () => {
    const suite = useBrowser(browser);
    testDownloads(suite);
    testRaces(suite);
    testModels(suite);
    testResults(suite);
    testFailures(suite);
    testScreens(suite);
    if (browser !== "llvmpipe") return;
    testRealInput(suite);
    testStartUp(suite);
    testVideo(suite);
  });
}
