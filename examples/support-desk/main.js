import { writeDigest } from "./digest.js";
import { triage } from "./triage.js";

const tickets = [
  { id: 101, text: "I was charged twice this month." },
  { id: 102, text: "I cannot log in since the update." },
];

const queues = [];
for (const ticket of tickets) {
  try {
    queues.push(await triage(ticket));
    console.log(`ticket ${ticket.id}: ${queues.at(-1)}`);
  } catch (error) {
    console.log(`ticket ${ticket.id}: FAILED (${error.message})`);
  }
}

try {
  console.log(`digest: ${await writeDigest(queues)}`);
} catch (error) {
  console.log(`digest: FAILED (${error.message})`);
}
