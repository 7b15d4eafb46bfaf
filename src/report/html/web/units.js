// SPDX-License-Identifier: Apache-2.0
// Figures as text, in the same form as in the terminal, and round values for an axis.

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/** @param {number[]} values */
function greatest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

/**
 * @param {number} value in the first of the units
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && value >= 999.5; ++unit) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number | null} seconds */
function timeText(seconds) {
  return seconds === null ? "–" : scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
function sizeText(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

/** @param {number} bytesPerSecond */
function bandwidthText(bytesPerSecond) {
  return scaled(bytesPerSecond, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
}

const counting = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/**
 * @param {number} count
 * @param {string} noun in the singular; a plural that is not the noun and "s" follows after a bar
 */
function countText(count, noun = "") {
  const [one, several = `${one}s`] = noun.split("|");
  return counting.format(count) + (noun && ` ${count === 1 ? one : several}`);
}

/** @param {number} fraction */
function shareText(fraction) {
  const percent = Number.isFinite(fraction) ? 100 * fraction : 0;
  return `${percent.toFixed(percent >= 9.95 || percent < 0.05 ? 0 : 1)}%`;
}

/**
 * @param {string} unit as a table's column declares it
 * @param {number} value
 */
function figureText(unit, value) {
  if (unit === "seconds") return timeText(value);
  if (unit === "nanoseconds") return timeText(value / 1e9);
  if (unit === "bytes") return sizeText(value);
  return unit === "share" ? shareText(value) : countText(value);
}

/** @param {number} ratio */
function changeText(ratio) {
  if (ratio >= 3) return `×${ratio.toFixed(ratio < 9.95 ? 1 : 0)}`;
  const size = Math.abs(100 * (ratio - 1)).toFixed(1);
  return `${size === "0.0" ? "" : ratio < 1 ? "−" : "+"}${size}%`;
}

/**
 * Round values between two bounds, about so many.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticksBetween(low, high, count) {
  const rough = (high - low) / count;
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, index) => (first + index) * step,
  );
}

/**
 * Ticks on an axis of time. They share a unit, and have the digits that tell them apart.
 * @param {number} low in seconds
 * @param {number} high
 * @param {number} count
 * @returns {Tick[]}
 */
function timeTicks(low, high, count) {
  const unit = clamp(Math.floor(Math.log10(high) / 3) + 3, 0, 3);
  const size = 1000 ** (unit - 3);
  const values = ticksBetween(low, high, count);
  const step = values.length > 1 ? values[1] - values[0] : (high - low) / count;
  const decimals = clamp(Math.ceil(-Math.log10(step / size) - 1e-3), 0, 9);
  return values.map((value) => [
    value,
    `${(value / size).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`,
  ]);
}
