// Turning the pages of a list whose length is known.

import { h } from "../dom.js";
import { number } from "../format.js";
import { button } from "./controls.js";

/** `turnTo` gets the offset of the page that was asked for. */
export const pager = ({ offset, size, total }, turnTo, [back, on] = ["Previous", "Next"]) =>
  total > size &&
  h(
    ".pager",
    h("span", `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}`),
    button(back, () => turnTo(Math.max(offset - size, 0)), { disabled: offset === 0 }),
    button(on, () => turnTo(offset + size), { disabled: offset + size >= total }),
  );

/** An offset as an address has it. */
export const offsetIn = (text) => Math.min(Math.max(Number.parseInt(text) || 0, 0), 2 ** 31 - 1);
