import { get, remove } from "../api.js";
import { button, dialog, paged, toast } from "../controls.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, empty, heading, idLink, row, table } from "../parts.js";
import { refresh } from "../routes.js";

export default async function tombstones() {
  const load = (after) => get("tombstones", { after });
  const first = await load();
  const body = h("tbody");
  return [
    heading(
      "Tombstones",
      "Each blocks a rejected or erased memory from coming back. It holds hashes, so there is no text to show.",
    ),
    first.items.length
      ? h(
          "section.panel",
          table(["Left on", "Because it was", "Memory", "Tombstone", "Action"], body),
          paged(body, first, load, draw),
        )
      : empty("Nothing is blocked", "Rejecting or forgetting a memory leaves a tombstone here."),
  ];
}

function draw({ id, reason, memory_id, recorded_at }) {
  const lift = () =>
    dialog({
      title: "Lift this tombstone",
      text: "The text and its claims may then be remembered again. Nothing that was erased comes back.",
      action: "Lift",
      async work() {
        await remove(`tombstones/${id}`);
        toast("Lifted.");
        refresh();
      },
    });
  const isKept = reason === "rejected";
  const memory = isKept ? idLink(memory_id) : h("span.id.muted", memory_id.slice(0, 8));
  return row(
    moment(recorded_at),
    badge(reason, isKept ? "bad" : "quiet"),
    memory,
    h("span.id", id),
    button("Lift…", lift),
  );
}
