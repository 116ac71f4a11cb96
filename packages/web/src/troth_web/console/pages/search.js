import { get, post, session } from "../api.js";
import { checkbox, field, form, paged, submit, timeFields } from "../controls.js";
import { h } from "../dom.js";
import { plain, plural, times } from "../format.js";
import { badge, card, empty, heading, idLink, pastNotice } from "../parts.js";
import { go, to } from "../routes.js";

const HITS = 20;
const SIGNALS = {
  keyword: "Same words",
  vector: "Similar meaning",
  graph: "Graph link",
  context: "Context",
  speaker: "Speaker named",
  date: "Date named",
  length: "Length",
  reranker: "Reranker",
};

export default async function search(given) {
  const { q, tag, history, on, known } = given;
  const filter = { ...times(given), history: Boolean(history), tags: tag ? [tag] : undefined };
  const dates = { on, known };
  const found = await (q?.trim() ? hits(given, filter, dates) : newest(filter, dates));
  return [
    heading("Search", "What the agent believes now, or believed on any day."),
    form(
      "form.finder",
      (values) => go("search", values),
      h(
        "div.row.ask",
        h("input", {
          type: "search",
          name: "q",
          value: q,
          "aria-label": "Question",
          placeholder: "Ask, or give a few words",
          autofocus: !q,
        }),
        submit("Search"),
      ),
      h(
        "div.row.fields",
        timeFields(given),
        field("Tag", { name: "tag", value: tag }),
        checkbox("Include ended", { name: "history", checked: Boolean(history) }),
      ),
    ),
    pastNotice(dates, to("search", { q, tag, history })),
    found || nothing(q || tag || on || known),
  ];
}

function nothing(asked) {
  if (asked) return empty("Nothing found", "Try other words or another date, or include what has ended.");
  const add = session.may("agent") && h("a.button.primary", { href: to("add") }, "Add a memory");
  return empty("No current memories", "What an agent remembers in this scope will show here.", add);
}

async function newest(filter, dates) {
  const load = (after) => get("memories", { ...filter, newest_first: true, limit: 25, after });
  const first = await load();
  const list = h("div.cards");
  return (
    first.items.length > 0 && [
      h("h2.label", "Newest first"),
      list,
      paged(list, first, load, (memory) => card(memory, { dates })),
    ]
  );
}

async function hits(given, filter, dates) {
  const k = Number(given.k) || HITS;
  const found = await post("recall", { ...filter, query: given.q, k });
  const strongest = Math.max(...found.flatMap((hit) => Object.values(hit.why).filter(Number.isFinite)), 1e-9);
  const draw = (hit, rank) => {
    const notes = hit.conflicts.length > 0 && h("a", { href: to("reviews") }, badge("in dispute", "warn"));
    const element = card(hit.memory, { passage: hit.passage, labels: hit.labels, dates, notes });
    element.append(why(hit, rank, strongest));
    return element;
  };
  return (
    found.length > 0 && [
      h("h2.label", `${plural(found.length, "hit")}, best first`),
      h("div.cards", found.map(draw)),
      found.length === k &&
        k < 200 &&
        h("a.button.more", { href: to("search", { ...given, k: k + HITS }) }, "Show more"),
    ]
  );
}

function why(hit, rank, strongest) {
  const { path, replaces, ...rest } = hit.why;
  const signal = ([name, value]) => [
    h("dt", Object.hasOwn(SIGNALS, name) ? SIGNALS[name] : name),
    h(
      "dd",
      Number.isFinite(value)
        ? [h("span.bar", { "--share": Math.max(value, 0) / strongest }), value.toFixed(2)]
        : plain(value),
    ),
  ];
  return h(
    "details.why",
    { open: rank === 0 },
    h("summary", `Why no. ${rank + 1}: score ${hit.score.toFixed(2)}`),
    h(
      "dl.facts",
      Object.entries(rest)
        .sort((a, b) => b[1] - a[1])
        .map(signal),
      path && [h("dt", "By the path"), h("dd", path.join(", then "))],
      replaces && [h("dt", "Stands in for"), h("dd", idLink(replaces))],
    ),
  );
}
