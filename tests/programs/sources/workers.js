// This file is the main program, its worker threads and its child process.
const { fork } = require("node:child_process");
const { once } = require("node:events");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

async function main() {
  const answers = Array.from({ length: 4 }, () => once(new Worker(__filename), "message"));
  const total = (await Promise.all(answers)).reduce((sum, [value]) => sum + value, 0);
  console.log(`workers ${total}`);
  const [status] = await once(fork(__filename, ["child"]), "exit");
  console.error(`child exited with ${status}`);
}

if (!isMainThread) {
  parentPort.postMessage(fibonacci(34));
} else if (process.argv[2] === "child") {
  console.log(`child ${fibonacci(35)}`);
  process.exitCode = 3;
} else {
  main();
}
