"use client";

import { useChat } from "@ai-sdk/react";
import type { UIMessage } from "ai";

function Part({ part }: { part: UIMessage["parts"][number] }) {
  if (part.type === "tool-orderStatus") return <p>Looked up the order.</p>;
  if (part.type !== "text") return null;

  // Present when the answer did not come from the first model.
  const { status, model } = part.providerMetadata?.recourse ?? {};
  const notes: Record<string, string> = {
    fallback: `Answered by ${model}`,
    cached: "An earlier answer",
    degraded: "No model is available",
  };
  return (
    <p>
      {part.text} {status && <small>({notes[String(status)]})</small>}
    </p>
  );
}

export default function Chat() {
  const { messages, sendMessage, status, error } = useChat();
  const isBusy = status === "submitted" || status === "streaming";

  return (
    <main aria-busy={isBusy}>
      <h1>Order help</h1>
      {messages.map(({ id, role, parts }) => (
        <section key={id} aria-label={role} style={{ fontWeight: role === "user" ? "bold" : "normal" }}>
          {parts.map((part, index) => (
            <Part key={index} part={part} />
          ))}
        </section>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: String(form.get("question")) })}>
        <input name="question" aria-label="Question" placeholder="Where is order 42?" size={50} required />{" "}
        <button disabled={isBusy}>Ask</button>
      </form>
    </main>
  );
}
