import { openai } from "./client.js";

export async function triage(ticket) {
  const completion = await openai.chat.completions.create({
    model: "gpt-4o-mini",
    messages: [
      { role: "system", content: "Name the queue for this ticket: billing, account or bug." },
      { role: "user", content: ticket.text },
    ],
  });
  return completion.choices[0].message.content;
}
