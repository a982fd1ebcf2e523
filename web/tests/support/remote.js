// Runs work in a browser that has no driver: its page asks the server for jobs, and its console is its standard output.

import { EventEmitter, on, once } from "node:events";
import { text } from "node:stream/consumers";

import { serve } from "./browser.js";
import { openOnDisplay } from "./display.js";
import { decode, encode } from "./wire.js";

/** `program` is firefox.js or webkit.js. */
export async function openRemote(program, folders) {
  const requests = new EventEmitter();
  const jobRequests = on(requests, "/remote/job");
  const server = await serve(
    (request, response, next) => {
      if (!requests.emit(request.url, request, response)) next();
    },
    ...folders,
  );
  const browser = await openOnDisplay(program, `${server.url}/tests/support/blank.html?remote`).catch((error) => {
    server.close();
    throw error;
  });

  async function printedDuring(id) {
    const lines = [];
    for await (const [line] of on(browser.lines, "line")) {
      if (line.includes(`end of job ${id}.`)) return lines;
      if (line.includes(`start of job ${id}.`)) lines.length = 0;
      else lines.push(line);
    }
  }

  async function postedOutcome() {
    const [request, response] = await once(requests, "/remote/outcome");
    const outcome = decode(await text(request));
    response.end();
    return outcome;
  }

  let jobs = 0;
  async function run(work, argument) {
    const [, response] = (await jobRequests.next()).value;
    const id = ++jobs;
    const ending = Promise.all([postedOutcome(), printedDuring(id)]);
    response.end(encode({ id, source: String(work), argument }));
    const [{ result, error }, lines] = await ending;
    if (error) throw new Error(error);
    return { result, complaints: lines.filter(program.isComplaint) };
  }

  return {
    server,
    run: (work, argument) => Promise.race([run(work, argument), browser.crash]),
    close: () => browser.close().finally(server.close),
  };
}
