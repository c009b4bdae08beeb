// Read a job from stdin, and run its programs with a way to send records to the host.
((require) => {
  const job = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
  const write = process.stdout.write.bind(process.stdout);
  const { stringify } = JSON;
  const send = (record, then) => write(`\n${job.mark}${stringify(record)}\n`, then);
  const root = process.cwd();
  const load = (path) => import(require("node:url").pathToFileURL(`${root}/${path}`));

  // `node -e` leaves traces that an ordinary run does not have.
  for (const name of ["require", "module", "exports", "__filename", "__dirname"]) {
    delete globalThis[name];
  }
  process.execArgv = [];

  // Node 18's test runner crashes when its caller has no file name.
  const names = ["job", "send", "load", "require"];
  for (const source of job.programs) {
    const program = require("node:vm").compileFunction(source, names, { filename: "grading" });
    program(job, send, load, require);
  }
})(require);
