import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import { isCall, isLoop, type Node, unwrap } from "../analysis/ast.js";
import { analyse, type Analysis } from "../analysis/index.js";
import { attempt, isOffer, type Offer, type Outcome, Unsafe } from "../fixes/edit.js";
import { docsUrl } from "./docs-url.js";

/** A fault that a rule has found. */
export interface Finding {
  node: Node;
  messageId: string;
  data?: Record<string, string | number>;
  /** Builders of edits, the preferred one first. Each may throw `Unsafe`. */
  fixes: (() => Outcome)[];
}

/** What was reported, with its edits still in pieces: ESLint joins them into one that spans the file. */
export interface Report {
  rule: string;
  loc: TSESTree.SourceLocation;
  offers: Offer[];
  /** Why the preferred edit is not offered. */
  refusal?: string;
}

export type Rule = TSESLint.RuleModule<string, [{ autofix?: boolean }?]>;

interface RuleDefinition {
  name: string;
  description: string;
  messages: Record<string, string>;
  judge(analysis: Analysis): Finding[];
}

const reports = new WeakMap<object, Report[]>();

/** The reports of the last lint of a syntax tree. The extension takes its edits from here. */
export function reportsOf(ast: object): Report[] {
  return reports.get(ast) ?? [];
}

/** The loop's keyword or the callee: short, and inside the construct. */
function placeOf({ sourceCode }: Analysis, node: Node): TSESTree.SourceLocation {
  if (isLoop(node)) return sourceCode.getFirstToken(node)!.loc;
  if (!isCall(node)) return node.loc;
  const callee = unwrap(node.callee);
  return callee.type === "MemberExpression" && callee.loc.start.line !== callee.loc.end.line
    ? callee.property.loc
    : callee.loc;
}

export function defineRule({ name, description, messages, judge }: RuleDefinition): Rule {
  return {
    meta: {
      type: "problem",
      docs: { description, url: docsUrl(name) },
      fixable: "code",
      hasSuggestions: true,
      schema: [
        {
          type: "object",
          properties: {
            autofix: { type: "boolean", description: "Turns the preferred suggestion into a fix." },
          },
          additionalProperties: false,
        },
      ],
      defaultOptions: [{ autofix: false }],
      messages: { ...messages, edit: "{{title}}" },
    },
    create: (context) => ({
      "Program:exit"(ast) {
        const analysis = analyse(context);
        const made = reportsOf(ast).filter(({ rule }) => rule !== name);
        reports.set(ast, made);
        for (const { node, messageId, data, fixes } of judge(analysis)) {
          const outcomes = fixes.map(attempt);
          const offers = outcomes.filter(isOffer);
          const refusal = offers.length
            ? undefined
            : outcomes.find((outcome) => outcome instanceof Unsafe)?.message;
          const loc = placeOf(analysis, node);
          made.push({ rule: name, loc, offers, refusal });
          const fixOf =
            ({ edits }: Offer) =>
            (): TSESLint.RuleFix[] => [...edits];
          context.report({
            loc,
            messageId,
            data: { ...data, refusal: refusal ? ` No edit is offered, because ${refusal}.` : "" },
            fix: context.options[0]?.autofix && offers[0] && !offers[0].needsReview ? fixOf(offers[0]) : null,
            suggest: offers.map((offer) => ({
              messageId: "edit",
              data: { title: offer.title },
              fix: fixOf(offer),
            })),
          });
        }
      },
    }),
  };
}
