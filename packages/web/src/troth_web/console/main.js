// The frame around the pages: signing in, the navigation, and drawing the page that the address names.

import { get, session } from "./api.js";
import { button, dialog, failure, field, form, submit } from "./controls.js";
import { fill, h } from "./dom.js";
import add from "./pages/add.js";
import audit from "./pages/audit.js";
import entity from "./pages/entity.js";
import memory from "./pages/memory.js";
import overview from "./pages/overview.js";
import reviews from "./pages/reviews.js";
import search from "./pages/search.js";
import tombstones from "./pages/tombstones.js";
import { empty } from "./parts.js";
import { current, go, refresh, to } from "./routes.js";

const PAGES = {
  search: { title: "Search", role: "reader", draw: search },
  memory: { title: "Memory", role: "reader", draw: memory, under: "search" },
  reviews: { title: "Reviews", role: "agent", draw: reviews },
  entity: { title: "Entities", role: "reader", draw: entity },
  add: { title: "Add", role: "agent", draw: add },
  overview: { title: "Overview", role: "reader", draw: overview },
  tombstones: { title: "Tombstones", role: "owner", draw: tombstones },
  audit: { title: "Audit trail", role: "owner", draw: audit },
};
const MOST_COUNTED = 99;

const side = document.getElementById("side");
const main = document.getElementById("page");
const waiting = h("span.count");
let leaving = new AbortController();

const brand = () => h("p.brand", h("img", { src: "console/icon.svg", alt: "" }), "Troth");

function signInAs(secret) {
  session.start(secret);
  refresh();
}

function signInPage(error) {
  side.hidden = true;
  return form(
    "form.panel.stack.sign-in",
    ({ token }) => signInAs(token),
    brand(),
    h("h1", "Sign in"),
    h(
      "p.muted",
      "Open the link that ",
      h("code", "troth serve"),
      " printed, or paste a token from ",
      h("code", "troth token create"),
      ".",
    ),
    error && failure(error),
    field("Token", { name: "token", type: "password", required: true, autofocus: true }),
    submit("Sign in"),
  );
}

function chooseScope() {
  const own = session.token.scope;
  dialog({
    title: "Look at another scope",
    text: `Name a scope beneath ${own}, or leave this empty for ${own} itself.`,
    fields: field(`${own}/`, { name: "name", value: session.scope.slice(own.length + 1) }),
    action: "Open",
    work({ name }) {
      if (name && name.split("/").includes("")) throw new Error("A scope's name has no empty part.");
      session.scope = name ? `${own}/${name}` : own;
      go("search");
    },
  });
}

function drawSide(here) {
  const { name, role, subtree } = session.token;
  const links = Object.entries(PAGES)
    .filter(([, page]) => !page.under && session.may(page.role))
    .map(([key, page]) =>
      h(
        "a",
        { href: to(key), "aria-current": key === here && "page" },
        page.title,
        key === "reviews" && waiting,
      ),
    );
  fill(
    side,
    button("Skip to the page", () => main.focus(), "skip"),
    brand(),
    h("nav", { "aria-label": "Pages" }, links),
    h(
      "div.who",
      h("strong", session.scope),
      h("span.muted", name === role ? role : `${name} (${role})`),
      h(
        "div.row",
        (subtree || role === "owner") && button("Scope", chooseScope, "link"),
        button("Sign out", () => signInAs(), "link"),
      ),
    ),
  );
  side.hidden = false;
}

async function countReviews() {
  if (!session.token || !session.may("agent")) return;
  const page = await get("reviews", { limit: MOST_COUNTED }).catch(() => ({ items: [] }));
  fill(waiting, page.items.length > 0 && `${page.items.length}${page.next ? "+" : ""}`);
}

async function content(signal) {
  if (!session.secret) return signInPage();
  const { page: name, given } = current();
  const page = Object.hasOwn(PAGES, name) && PAGES[name];
  try {
    session.token ??= await get("token");
    drawSide(page.under ?? name);
    document.title = page ? `${page.title} · Troth` : "Troth";
    if (!page) return empty("No such page", "Choose one from the menu.");
    countReviews();
    return await page.draw(given, signal);
  } catch (error) {
    if (error.status === 404)
      return empty("No such memory", "It has been erased, or was never in this scope.");
    if (error.status !== 401)
      return empty("This page cannot be shown", error.message, button("Try again", refresh));
    session.start();
    return signInPage(error);
  }
}

async function draw(event) {
  if (location.hash.startsWith("#token=")) {
    session.start(location.hash.slice("#token=".length));
    history.replaceState(null, "", to("search"));
  }
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  main.ariaBusy = "true";
  const drawn = await content(signal);
  if (signal.aborted) return;
  document.querySelector("dialog")?.close();
  fill(main, drawn).ariaBusy = null;
  if (event?.type !== "refresh") scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", draw);
addEventListener("refresh", draw);
addEventListener("written", countReviews);
draw();
