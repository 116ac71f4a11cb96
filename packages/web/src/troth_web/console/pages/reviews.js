import { get, post, session } from "../api.js";
import { button, paged, toast } from "../controls.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, badges, empty, heading, marked, origin, outcome } from "../parts.js";
import { refresh, to } from "../routes.js";

export default async function reviews() {
  const load = (after) => get("reviews", { limit: 25, after });
  const first = await load();
  const list = h("div.stack");
  return [
    heading("Reviews", "What the store will not decide without a person."),
    first.items.length
      ? [list, paged(list, first, load, draw)]
      : empty("Nothing is waiting", "Held writes, disputes and proposed merges will show here."),
  ];
}

/** A review's title, its columns of memories, and the words for each choice and for having made it. */
function describe({ kind, memories: [first, ...rest] }) {
  if (kind === "dispute") {
    return {
      title: "Dispute",
      columns: [
        ["Older", [first]],
        ["Newer", rest],
      ],
      choices: {
        old: ["Keep the older", "Kept the older."],
        new: ["Keep the newer", "Kept the newer."],
        both: ["Both are true", "Kept both."],
      },
    };
  }
  if (kind === "request") {
    return {
      title: "An agent's request",
      columns: [["The verified memory", [first]]],
      choices: { approve: ["Allow", "Allowed."], reject: ["Refuse", "Refused."] },
    };
  }
  if (!rest.length) {
    return {
      title: "Held write",
      columns: [["Withheld from the agent", [first]]],
      choices: { approve: ["Release", "Released."], reject: ["Reject", "Rejected."] },
    };
  }
  const isMerge = rest.length > 1 && first.derived_from.length > 0;
  return {
    title: isMerge ? "Proposed merge" : "Proposed change",
    columns: [
      ["Now", rest],
      ["Would become", [first]],
    ],
    choices: {
      approve: [isMerge ? "Merge" : "Apply", "Applied."],
      reject: ["Keep as it is", "Kept as it was."],
    },
  };
}

// The whole text is shown, since a person must see all of what they release.
const side = (memory) =>
  h(
    "div.side",
    h("p.said.long", { dir: "auto" }, marked(memory)),
    h(
      "div.meta",
      badges(memory),
      origin(memory),
      h("span", `by ${memory.author}`),
      h("a", { href: to("memory", { id: memory.id }) }, "Details"),
    ),
  );

function draw(review) {
  const { title, columns, choices } = describe(review);
  const choose = ([choice, [label, done]]) =>
    button(
      label,
      async (click) => {
        if (click.detail > 1) return; // by a double click's second half, the next review has moved up
        toast(outcome(await post(`reviews/${review.id}/decide`, { choice }), done));
        refresh();
      },
      choice === "approve" ? "primary" : "plain",
    );
  return h(
    "article.panel.review",
    h(
      "header.row",
      h("h2", badge(title, review.kind === "dispute" ? "warn" : "info")),
      h("span.reason", review.reason),
      h("span.gap"),
      h("small.muted", moment(review.opened_at)),
    ),
    h(
      "div.sides",
      columns.map(([name, memories]) => h("section", h("h3.label", name), memories.map(side))),
    ),
    session.may("owner")
      ? h("div.row", Object.entries(choices).map(choose))
      : h("p.muted", "An owner decides this."),
  );
}
