import { providerUrl } from "./provider.mjs";

async function ask(question) {
  // Put the cursor on the underlined call, press Ctrl+. (Cmd+. on a Mac) and wrap it in a retry policy.
  const response = await fetch(`${providerUrl}/v1/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ model: "sample", messages: [{ role: "user", content: question }] }),
  });
  if (!response.ok) throw new Error(`The provider answered ${response.status}.`);
  return (await response.json()).choices[0].message.content;
}

for (const question of ["Where is my order?", "Can I pay later?", "Do you ship abroad?"]) {
  console.log(question, await ask(question).catch((error) => error.message));
}
