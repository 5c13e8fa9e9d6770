import type { Switches } from "../health/switches.js";
import { fingerprint } from "../health/address.js";
import type { Board } from "./board.js";

/** The script renews an `off` notice, so it lasts while any instance runs, and about this long after. */
const NOTICE_MS = 23 * 3_600_000;

/** Keeps `disable` and `enable` in step with the board. Only an `on` notice enables, so that an emptied Redis does not. */
export class SharedSwitches {
  /** What was switched here, until the board shows it. */
  readonly #unconfirmed = new Map<string, boolean>();

  constructor(
    readonly board: Board,
    readonly switches: Switches,
  ) {}

  switched(name: string, isOn: boolean): void {
    this.#unconfirmed.set(fingerprint(name), isOn);
  }

  /** Posts again each time, since an exchange that fails loses its posts. Gives what to do if this one does not. */
  post(): () => void {
    const posted = [...this.#unconfirmed];
    for (const [id, isOn] of posted) {
      this.board.post(isOn ? "on" : "off", id, NOTICE_MS);
      this.board.post(isOn ? "off" : "on", id);
    }
    return () => {
      for (const [id, isOn] of posted) if (this.#unconfirmed.get(id) === isOn) this.#unconfirmed.delete(id);
      this.#adopt();
    };
  }

  #adopt(): void {
    const { board } = this;
    const { off } = this.switches;
    for (const id of new Set([...board.idsUnder("off"), ...off.keys()])) {
      if (this.#unconfirmed.has(id)) continue;
      if (board.read("on", id)) off.delete(id);
      else if (board.read("off", id)) this.switches.turnOff(id);
      else board.post("off", id, NOTICE_MS);
    }
  }
}
