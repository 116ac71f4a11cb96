import { get } from "../api.js";
import { button, field, form, later, paged, submit, timeFields } from "../controls.js";
import { fill, h } from "../dom.js";
import { number, plural, short, times, words } from "../format.js";
import { drawGraph } from "../graph.js";
import { badge, card, empty, entityLink, heading, idLink, panel, pastNotice, row, table } from "../parts.js";
import { go, to } from "../routes.js";

const MOST_READ = 1000;
const MOST_DRAWN = 30;
const ROWS = 50;

export default async function entityPage(given, signal) {
  const { name, other, on, known } = given;
  const finder = form(
    "form.finder",
    (values) => go("entity", values),
    h(
      "div.row.fields",
      field("Name or alias", { name: "name", value: name, required: true, autofocus: !name }),
      field("Path to", { name: "other", value: other }),
      timeFields(given),
      submit("Show"),
    ),
  );
  const title = heading("Entities", "The people and things that memories speak of, and how they are linked.");
  if (!name) return [title, finder, later(mostNamed)];
  const past = pastNotice({ on, known }, to("entity", { name, other }));
  try {
    const [entity, edges] = await Promise.all([get("entity", { name, ...times(given) }), linksOf(given)]);
    const about = [
      entity.kind !== "entity" && badge(entity.kind, "info"),
      entity.id !== entity.name && badge(entity.id),
      entity.aliases.length > 0 && h("span", `Also called ${entity.aliases.join(", ")}`),
    ];
    return [
      heading(entity.name, h("span.meta", about)),
      finder,
      past,
      await links(entity, edges, given, signal),
    ];
  } catch (error) {
    if (![404, 422].includes(error.status)) throw error;
    const instead = h(
      "a.button.plain",
      { href: to("search", { q: name, on, known }) },
      "Search for it instead",
    );
    return [
      title,
      finder,
      past,
      empty(
        "No single match",
        error.status === 404 ? `No memory here mentions “${name}”.` : error.message,
        instead,
      ),
    ];
  }
}

async function mostNamed() {
  const { complete, entities } = await get("stats", { newest: MOST_READ });
  if (!entities.length)
    return empty("No entities yet", "They appear as memories name people, places and things.");
  const draw = ({ entity, count }) =>
    h(
      "a.tile",
      { href: to("entity", { name: entity.id }) },
      h("strong", entity.name),
      h("small.muted", entity.kind !== "entity" && `${entity.kind} · `, plural(count, "memory", "memories")),
    );
  return [
    h("h2.label", `Named most often${complete ? "" : `, in the newest ${number(MOST_READ)} memories`}`),
    h("div.tiles", entities.map(draw)),
  ];
}

async function linksOf(given) {
  if (given.other) {
    const steps = (await get("paths", { a: given.name, b: given.other, ...times(given) })).flat();
    return [...new Map(steps.map((edge) => [JSON.stringify(edge), edge])).values()];
  }
  return (await get("neighbors", { name: given.name, limit: MOST_READ, ...times(given) })).items;
}

/** At most `MOST_DRAWN` edges, with the kinds of link taking turns so that a rare kind is not crowded out. */
function sample(edges) {
  const seen = new Map();
  const turn = ({ attribute }) => seen.set(attribute, (seen.get(attribute) ?? 0) + 1).get(attribute);
  return edges
    .map((edge) => [turn(edge), edge])
    .sort((a, b) => a[0] - b[0])
    .slice(0, MOST_DRAWN)
    .map(([, edge]) => edge);
}

async function links(entity, all, given, signal) {
  const dates = { on: given.on, known: given.known };
  const mentions = h(
    "a.button.plain",
    { href: to("search", { q: entity.name, ...dates }) },
    "Search for mentions",
  );
  if (!all.length)
    return empty(
      given.other ? "No path" : "No links",
      "No claim that holds at this time makes one.",
      mentions,
    );
  const edges = given.link ? all.filter(({ attribute }) => attribute === given.link) : all;
  const drawn = given.other ? edges : sample(edges);
  const named = (node) =>
    ["value", "event"].includes(node.kind) ? short(node.name, 200) : entityLink(node.name, node.id, dates);
  const canvas = h("div.canvas", {
    role: "img",
    "aria-label": "A graph of the links that the table below lists",
  });
  const hint = "Choose a line to read its source, or a dot to go on from there.";
  const chosen = h(
    "div.chosen",
    { "aria-live": "polite" },
    h(
      "p.muted",
      drawn.length < edges.length && `${drawn.length} of ${number(edges.length)} links are drawn. `,
      hint,
    ),
  );
  const graph = await drawGraph(canvas, entity, drawn, signal, {
    asPaths: Boolean(given.other),
    onEdge: (edge) => fill(chosen, h("h3.label", "The source of this link"), card(edge.memory, { dates })),
    onNode(node) {
      const expand = async () => graph.add(sample(await linksOf({ name: node.id, ...dates })));
      fill(
        chosen,
        h("div.row", h("strong", named(node)), badge(node.kind), button("Draw its links", expand)),
      );
    },
  });
  const body = h("tbody");
  const slice = (after) => ({
    items: edges.slice(after, after + ROWS),
    next: after + ROWS < edges.length && after + ROWS,
  });
  const draw = (edge) =>
    row(named(edge.source), words(edge.attribute), named(edge.target), idLink(edge.memory.id));
  const zoom = h(
    "div.row.zoom",
    button("Zoom in", () => graph.zoom(1.3)),
    button("Zoom out", () => graph.zoom(1 / 1.3)),
    button("Fit", graph.fit),
  );
  return [
    kinds(all, given),
    h("section.panel.graph", canvas, zoom, chosen),
    panel(
      all.length === MOST_READ ? `Links, of the first ${number(MOST_READ)}` : "Links",
      table(["From", "Link", "To", "Source"], body),
      paged(body, slice(0), slice, draw),
    ),
  ];
}

function kinds(edges, given) {
  const groups = [...Map.groupBy(edges, ({ attribute }) => attribute)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const chip = (link, label, count) =>
    h(
      "a.chip",
      { href: to("entity", { ...given, link }), "aria-current": link === given.link && "true" },
      `${label} `,
      h("small", number(count)),
    );
  return (
    groups.length > 1 &&
    h(
      "div.row.chips",
      chip(undefined, "All", edges.length),
      groups.slice(0, 12).map(([name, own]) => chip(name, words(name), own.length)),
    )
  );
}
