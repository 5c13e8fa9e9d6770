import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import { isCall, isLoop, type Node, unwrap } from "../analysis/ast.js";
import { analyse, type Analysis } from "../analysis/index.js";
import {
  attempt,
  checkNesting,
  isAutomatic,
  isOffer,
  labelOf,
  type Offer,
  type Outcome,
  Unsafe,
} from "../fixes/edit.js";
import { isDisabled } from "./disable-comments.js";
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
  node: Node;
  loc: TSESTree.SourceLocation;
  /** The automatic ones come first. */
  offers: Offer[];
  /** Why there is no offer. */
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
export function placeOf({ sourceCode }: Analysis, node: Node): TSESTree.SourceLocation {
  if (isLoop(node)) return sourceCode.getFirstToken(node)!.loc;
  if (!isCall(node)) return node.loc;
  const callee = unwrap(node.callee);
  return callee.type === "MemberExpression" && callee.loc.start.line !== callee.loc.end.line
    ? callee.property.loc
    : callee.loc;
}

/** What a message adds where no edit is automatic. */
function caveatOf([first]: Offer[], refusal: string | undefined): string {
  if (refusal) return ` No edit is offered, because ${refusal}.`;
  return first?.check ? ` Its edit is not automatic: check that ${first.check}.` : "";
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
            autofix: { type: "boolean", description: "Turns an automatic edit into a fix." },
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
          const loc = placeOf(analysis, node);
          if (isDisabled(analysis, name, loc.start.line)) continue;
          const outcomes = fixes.map((build) =>
            attempt(() => {
              checkNesting(analysis);
              return build();
            }),
          );
          const offers = [
            ...outcomes.filter(isAutomatic),
            ...outcomes.filter(isOffer).filter(({ check }) => check),
          ];
          const refusal = offers.length
            ? undefined
            : outcomes.find((outcome) => outcome instanceof Unsafe)?.message;
          made.push({ rule: name, node, loc, offers, refusal });
          const fixOf =
            ({ edits }: Offer) =>
            (): TSESLint.RuleFix[] => [...edits];
          // ESLint edits one file.
          const here = offers.filter(({ elsewhere }) => !elsewhere);
          context.report({
            loc,
            messageId,
            data: { ...data, caveat: caveatOf(offers, refusal) },
            fix: context.options[0]?.autofix && isAutomatic(here[0]) ? fixOf(here[0]) : null,
            suggest: here.map((offer) => ({
              messageId: "edit",
              data: { title: labelOf(offer) },
              fix: fixOf(offer),
            })),
          });
        }
      },
    }),
  };
}
