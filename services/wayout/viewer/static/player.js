// The one timeline of live and recorded runs: which move is shown, and when the next one is.

import { ask } from "./api.js";
import { isLive, on, report, set, sleep, state } from "./state.js";

const STEP_GLIDE = 300; // ms
const SHORTEST_FRAME = 40;
const TRAILS_BY = 800; // ms behind a live run, which smooths over the recording's bursts
const TOO_FAST_TO_FOLLOW = 2000; // moves behind
const REST_PER_WORK = 30; // beside a run at full speed, the page must leave the processor alone
const [SHORTEST_REST, LONGEST_REST] = [1000, 8000]; // ms

let loading = null;
let stale = false;
let glideFor = 0;
let turn = 0; // a new mode ends the loop of the former one
let opening = 0;
let restsUntil = 0;

const fleet = () => Math.max(state.status.robots, 1);

/** One request is under way at a time, and the latest wish wins. */
function show(move, glide = 0) {
  [stale, glideFor] = [true, glide];
  set({ cursor: Math.max(0, Math.min(move, state.status.moves)) });
  loading ??= load().catch(report).finally(() => (loading = null));
  return loading;
}

async function load() {
  while (stale) {
    stale = false;
    const ms = glideFor;
    const moment = await ask("moment", { move: state.cursor, room: state.room, have: state.values?.key });
    const glide = ms ? { since: state.moment?.move ?? 0, start: performance.now(), ms } : null;
    const values = moment.key === state.values?.key ? state.values : moment.shade ? moment : null;
    set({ moment, values, glide: moment.move === state.moment?.move ? state.glide : glide });
  }
}

function enter(mode, loop) {
  const mine = ++turn;
  set({ mode });
  loop?.(() => turn === mine);
}

/** How many of the opened episode's moves have been made by `move`. */
export function stepsBy(move) {
  const numbers = state.episode.number;
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= move) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function pause() {
  enter("paused");
}

export function seek(move) {
  const numbers = state.episode?.number;
  if (!numbers || move < numbers[0] || move > numbers.at(-1)) leaveEpisode();
  if (state.mode === "following") pause();
  return show(move);
}

/** One move on or back; in an opened episode, one of its own. */
export function step(direction) {
  pause();
  const own = state.episode?.number[direction > 0 ? stepsBy(state.cursor) : stepsBy(state.cursor - 1) - 1];
  if (own === undefined) leaveEpisode();
  show(own ?? state.cursor + direction, direction > 0 ? STEP_GLIDE : 0);
}

export const isMoving = () => state.mode === "playing" || (state.mode === "following" && isLive());

export function playOrPause() {
  if (isMoving()) return pause();
  if (state.episode && state.cursor >= state.episode.number.at(-1)) leaveEpisode();
  if (state.cursor >= state.status.moves && !isLive()) set({ cursor: 0 });
  enter("playing", play);
}

async function play(goesOn) {
  let frame = SHORTEST_FRAME;
  while (goesOn()) {
    const began = performance.now();
    const rounds = Math.max(1, Math.round((state.speed * frame) / 1000));
    const numbers = state.episode?.number;
    if (numbers && state.cursor >= numbers.at(-1)) return pause();
    if (!numbers && state.cursor >= state.status.moves) return follow();
    const move = numbers ? numbers[Math.min(stepsBy(state.cursor) + rounds, numbers.length) - 1] : state.cursor + rounds * fleet();
    const ms = (1000 * rounds) / state.speed;
    await show(move, rounds === 1 ? 0.75 * ms : 0);
    frame = Math.max(SHORTEST_FRAME, performance.now() - began);
    await sleep(began + ms - performance.now());
  }
}

export function follow() {
  leaveEpisode();
  enter("following", keepUp);
}

async function showNewest(glide = 0) {
  const began = performance.now();
  restsUntil = Infinity;
  await show(state.status.moves, glide);
  restsUntil = began + Math.max(SHORTEST_REST, Math.min(REST_PER_WORK * (performance.now() - began), LONGEST_REST));
}

export function toNewest() {
  showNewest();
  follow();
}

async function keepUp(goesOn) {
  while (goesOn()) {
    const began = performance.now();
    const behind = state.status.moves - state.cursor;
    if (behind > TOO_FAST_TO_FOLLOW) {
      if (began >= restsUntil || !isLive()) await showNewest(STEP_GLIDE * (behind <= 3 * fleet()));
      await sleep(200);
    } else if (behind > 0) {
      const ms = Math.max(TRAILS_BY / Math.ceil(behind / fleet()), 2 * SHORTEST_FRAME);
      const rounds = Math.max(1, Math.round((behind / fleet()) * (ms / TRAILS_BY)));
      await show(state.cursor + rounds * fleet(), rounds === 1 ? 0.75 * ms : 0);
      await sleep(began + ms - performance.now());
    } else await sleep(100);
  }
}

/** Shows its beginning at once, and reads the rest meanwhile. */
export async function openEpisode(number, move = null) {
  if (!(number >= 1 && number <= state.status.episodes)) return;
  const mine = ++opening;
  pause();
  try {
    const episode = await ask("episode", { episode: number, blocks: 1 });
    if (mine !== opening) return;
    set({ episode });
    await show(move ?? episode.number[0], STEP_GLIDE);
    const all = episode.ending === "ongoing" ? await ask("episode", { episode: number }) : episode;
    if (mine === opening) set({ episode: { ...all, isWhole: true } });
  } catch (error) {
    report(error);
  }
}

export function stepEpisode(direction) {
  openEpisode((state.episode?.episode ?? state.moment?.last?.episode ?? 0) + direction);
}

export function leaveEpisode() {
  opening++;
  set({ episode: null });
}

export function startPlayer() {
  let former = state.status;
  on("room", () => show(state.cursor));
  on("offline", () => state.offline || show(state.cursor));
  on("status", () => {
    const newQ = state.status.snapshots !== former.snapshots && !state.moment?.exact;
    const newEvent = String(state.status.events) !== String(former.events);
    former = state.status;
    const overtaken = state.mode === "following" && state.cursor < state.status.moves;
    if ((newQ || newEvent) && !overtaken) show(state.cursor);
  });
}
