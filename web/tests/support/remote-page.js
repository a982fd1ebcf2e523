// Runs in the page: the other end of remote.js. It takes one job, posts how that ended, and starts afresh.

import { runJob } from "./job.js";
import { decode, encode } from "./wire.js";

const { id, source, argument } = decode(await (await fetch("/remote/job", { method: "POST" })).text());
console.log(`start of job ${id}.`);
let body;
try {
  body = encode({ result: await runJob((0, eval)(`(${source})`), argument) });
} catch (error) {
  body = encode({ error: `${error}\n${error?.stack ?? ""}` });
}
console.log(`end of job ${id}.`);
await fetch("/remote/outcome", { method: "POST", body });
location.reload();
