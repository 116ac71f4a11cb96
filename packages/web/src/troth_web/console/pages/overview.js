import { call, get, post, remove, session } from "../api.js";
import { button, dialog, field, later, toast } from "../controls.js";
import { fill, h, svg } from "../dom.js";
import { clock, day, moment, number, plural } from "../format.js";
import { badge, facts, heading, panel } from "../parts.js";
import { refresh } from "../routes.js";

const DAY = 86_400_000;

export default function overview() {
  return [
    heading(
      "Overview",
      `The scope ${session.scope}${session.token.subtree ? ", and those beneath it" : ""}.`,
    ),
    later(counts),
    session.may("owner") && [
      h("div.columns.even", panel("Index health", later(health)), panel("Plugins", later(plugins))),
      panel(
        "This scope's data",
        h(
          "div.row",
          button("Download an export", download),
          h("span.gap"),
          button("Erase the scope…", eraseScope, "caution"),
        ),
      ),
    ],
  ];
}

async function counts() {
  const { complete, statuses, verified, true: held, known } = await get("stats");
  const { current = 0, upcoming = 0, superseded = 0, ...ended } = statuses;
  const tile = (count, label) => h("div.tile", h("strong.figure", number(count)), h("span.muted", label));
  return [
    !complete &&
      h("p.notice.info", "This scope is large, so these figures are those of its newest 50,000 memories."),
    h(
      "div.tiles.figures",
      tile(current + upcoming, upcoming ? "current or upcoming" : "current"),
      tile(superseded, "superseded"),
      tile(
        Object.values(ended).reduce((sum, count) => sum + count, 0),
        "ended otherwise",
      ),
      tile(verified, "verified by a person"),
    ),
    h(
      "div.columns.even",
      panel("Memories true at each time", chart(held)),
      panel("Memories recorded by each time", chart(known)),
    ),
  ];
}

function chart(points) {
  if (!points.length) return h("p.muted.blank", "Nothing to draw yet.");
  const most = Math.max(...points.map(({ count }) => count), 1);
  const [first, last] = [points[0], points.at(-1)];
  const label = new Date(last.at) - new Date(first.at) > DAY ? day : (time) => `${clock(time)} UTC`;
  const bar = ({ at, count }, index) =>
    svg(
      "rect",
      { x: index + 0.12, y: most - count, width: 0.76, height: count },
      svg("title", `${moment(at)}: ${number(count)}`),
    );
  const summary = `From ${number(first.count)} at ${moment(first.at)} to ${number(last.count)} now`;
  return h(
    "figure.chart",
    h("small.muted", number(most)),
    svg(
      "svg",
      {
        viewBox: `0 0 ${points.length} ${most}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": summary,
      },
      points.map(bar),
    ),
    h("figcaption.row.muted", h("small", label(first.at)), h("span.gap"), h("small", "now")),
  );
}

async function health() {
  const { problems, indexes } = await post("check");
  const state = (text) =>
    /(^|: )ok$/.test(text) ? [badge("ok", "good"), " ", h("span.muted", text.slice(0, -4))] : text;
  const place = h("div.stack");
  const rebuild = async () => {
    toast(`Reindexed ${plural((await post("reindex")).count, "memory", "memories")}.`);
    fill(place, await health());
  };
  return fill(
    place,
    problems.map((problem) => h("p.notice.bad", problem)),
    facts(Object.entries(indexes).map(([kind, text]) => [kind, state(text)])),
    session.token.operator && h("div", button("Rebuild the indexes", rebuild)),
  );
}

async function plugins() {
  const all = await get("plugins");
  const roles = (plugin) =>
    [...new Set(plugin.offers.map((offer) => offer.replace(/:.*|^troth_/g, "")))].join(", ") || "enabled";
  const off = all.filter((plugin) => plugin.installed && !plugin.enabled).map((plugin) => plugin.name);
  return facts([
    ...all
      .filter((plugin) => plugin.enabled)
      .map((plugin) => [plugin.name, [roles(plugin), " ", h("span.muted", plugin.version)]]),
    ["Not enabled", off.length > 0 && h("span.muted", off.join(", "))],
  ]);
}

async function download() {
  const href = URL.createObjectURL(await (await call("GET", "export")).blob());
  h("a", { href, download: "troth-export.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const eraseScope = () =>
  dialog({
    title: "Erase the whole scope",
    text: `Every memory and tombstone in ${session.scope}, and in all the scopes beneath it, leaves the disk. This cannot be undone.`,
    fields: field("Type the scope's name", { name: "confirm", required: true }),
    action: "Erase",
    style: "danger",
    async work({ confirm }) {
      toast(`Erased ${plural((await remove("scope", { confirm })).ids.length, "memory", "memories")}.`);
      refresh();
    },
  });
