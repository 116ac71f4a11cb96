import { get, post } from "../api.js";
import { field, form, paged, submit } from "../controls.js";
import { fill, h } from "../dom.js";
import { moment, plural, words } from "../format.js";
import { empty, heading, idLink, panel, row, table } from "../parts.js";
import { to } from "../routes.js";

const MOST_IDS = 3;

export default async function audit({ id }) {
  const load = (after) => get("audit", { id, newest_first: true, limit: 50, after });
  const first = await load();
  const body = h("tbody");
  return [
    heading(
      "Audit trail",
      "Every change, each sealed by the next. Events hold ids and no text, so erasure keeps the chain whole.",
    ),
    panel("Verification", verifier()),
    id &&
      h(
        "p.notice.info",
        "Showing the events about ",
        idLink(id),
        ". ",
        h("a", { href: to("audit") }, "Show all"),
      ),
    first.items.length
      ? panel(
          "Events",
          table(["No.", "When", "Who", "What", "Memories", "Rule"], body),
          paged(body, first, load, draw),
        )
      : empty("No events yet", "The first change in this scope starts the chain."),
  ];
}

const draw = ({ position, recorded_at, actor, action, ids, rule }) =>
  row(
    h("span.muted", position),
    h("time", moment(recorded_at)),
    actor,
    words(action),
    [
      ids.slice(0, MOST_IDS).map((id) => [idLink(id), " "]),
      ids.length > MOST_IDS && `and ${ids.length - MOST_IDS} more`,
    ],
    h("span.muted", rule),
  );

function verifier() {
  const result = h("div.stack", { role: "status" });
  async function verify({ head }) {
    fill(result, h("p.muted", "Verifying…"));
    const report = await post("check", { head: head || null }).finally(() => fill(result));
    const whole = [
      h("p.notice.good", `The chain is whole: ${plural(report.events, "event")}.`),
      report.events > 0 &&
        h(
          "p.muted",
          "Keep this head elsewhere, and give it later to detect a cut: ",
          h("code.head", report.head),
        ),
    ];
    fill(result, report.ok ? whole : report.problems.map((problem) => h("p.notice.bad", problem)));
  }
  return form(
    "form.stack",
    verify,
    h("div.row.fields", field("An earlier head (optional)", { name: "head" }), submit("Verify the chain")),
    result,
  );
}
