// The control that moves the page to an instant of the history, and the history's gaps.

import { byId, element, shape, show } from "./dom.js";
import { bytes, clock, dateAndTime, line } from "./format.js";
import { ask } from "./server.js";
import { choice, movedTo, view } from "./view.js";

const STEPS = [
  ["−1 min", -60000],
  ["−1 s", -1000],
  ["+1 s", 1000],
  ["+1 min", 60000],
];
const EVERY_MS = 10000;

const field = byId("instant");
const slider = byId("slider");
const addressAt = (ms) => movedTo(new Date(ms).toISOString());
let loaded = {};

function showExtent({ history, gap }, start, end) {
  const span = (one) => `${clock(one.start_time_ms, end)} to ${clock(one.end_time_ms, end)}`;
  const describe = (one) => `${span(one)}: ${one.reason}`;
  const share = (ms) => (100 * (ms - start)) / (end - start || 1);
  const mark = (one) => {
    const [x, width] = [share(one.start_time_ms), Math.max(0.4, share(one.end_time_ms) - share(one.start_time_ms))];
    return shape("rect", { class: one.lacks_changes ? "bad" : "waiting", x, width, height: 1 });
  };
  const gaps = element("summary", { class: "waiting" }, `Gaps in the history: ${history.gaps.length}`);
  show(byId("marks"), history.gaps.map(mark));
  show(
    byId("extent"),
    line(
      "quiet",
      `${history.location} · ${dateAndTime(history.start_time_ms)} to ${dateAndTime(history.end_time_ms)} · ${bytes(history.size)}`,
      history.lacks_values && " · without values",
    ),
    gap &&
      line(
        gap.lacks_changes ? "bad" : "waiting",
        `This instant is in the gap from ${describe(gap)}.`,
        gap.lacks_changes && " The records are those from before it.",
      ),
    history.gaps.length &&
      element(
        "details",
        {},
        gaps,
        history.gaps.map((one) => line("", describe(one))),
      ),
  );
}

export async function refreshTime({ status, time_ms: now, is_only_history: isOver }, signal) {
  byId("time").hidden = !status.history;
  if (!status.history) return;
  const { at } = view();
  if (!loaded.reply || Date.now() - loaded.at > EVERY_MS) {
    loaded = { reply: await ask("history", { at }, signal), at: Date.now() };
  }
  const start = loaded.reply.history.start_time_ms;
  const end = Math.max(loaded.reply.history.end_time_ms, now);
  const step = ([label, ms]) => {
    const to = Math.min(Math.max(now + ms, start), end);
    return element("a", { href: to === now ? undefined : addressAt(to) }, label);
  };
  show(byId("steps"), STEPS.map(step), choice(movedTo(""), !at, isOver ? "The end" : "Now"));
  showExtent(loaded.reply, start, end);
  if (!slider.matches(":active"))
    Object.assign(slider, { min: start, max: end, step: Math.ceil((end - start) / 1000), value: now });
  if (at) field.value = dateAndTime(now);
}

addEventListener("hashchange", () => {
  loaded = {};
  field.value = "";
});
slider.oninput = () => (field.value = dateAndTime(Number(slider.value)));
slider.onchange = () => location.assign(addressAt(Number(slider.value)));
field.oninput = () => field.setCustomValidity("");

// "10m ago" goes into the address as a time, which means the same tomorrow.
byId("time").onsubmit = async (event) => {
  event.preventDefault();
  const typed = field.value.trim();
  // The server knows only today's offset of this time zone.
  const local = /^\d{4}-\d\d-\d\d[ T][\d:.]+$/.test(typed) && new Date(typed.replace(" ", "T")).toJSON();
  const at = local || typed;
  try {
    const reply = at && (await ask("history", { at }));
    location.assign(/^\d*$/.test(at) ? movedTo(at) : addressAt(reply.time_ms));
  } catch (error) {
    field.setCustomValidity(error.message);
    field.reportValidity();
  }
};
