// A list, newest first, that is fetched a page at a time.

import { h } from "../dom.js";
import { number } from "../format.js";
import { button } from "./controls.js";
import { region } from "./region.js";

const PAGE = 20;

/** `load` takes an offset and a limit. One more than a page is asked for, to learn whether there are older ones. */
export function paged(load, render) {
  let offset = 0;
  async function turn(by) {
    offset += by;
    await element.reload();
    element.scrollIntoView({ block: "start" });
  }
  const pager = (found) =>
    h(
      ".pager",
      h("span", `${number(offset + 1)}–${number(offset + Math.min(found.length, PAGE))}`),
      button("Newer", () => turn(-PAGE), { disabled: offset === 0 }),
      button("Older", () => turn(PAGE), { disabled: found.length <= PAGE }),
    );
  const element = region(
    () => load({ offset, limit: PAGE + 1 }),
    (found) => [render(found.slice(0, PAGE)), (offset > 0 || found.length > PAGE) && pager(found)],
  );
  return element;
}
