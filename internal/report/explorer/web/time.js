// Reading a time as the command line does. internal/table/testdata/revisions.json holds both to the same cases.

const DAY = 86_400_000;
const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY, w: 7 * DAY };
const MAX_MILLISECONDS = 253_402_300_799_999; // the end of the year 9999

const AGO = /^(\d{1,9}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$/;
const INSTANT = new RegExp(String.raw`^([-+]?\d{4,7})-(\d\d)-(\d\d)` +
  String.raw`(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?` +
  String.raw`(?: ?(?:Z|UTC|([-+])([01]\d|2[0-3])(?::?([0-5]\d)(?::([0-5]\d))?)?))?$`, 'i');

const isInteger = (text) => /^[-+]?\d+$/.test(text);

// parseTime returns milliseconds since 1970, or undefined. A day stands for its start in UTC.
function parseTime(typed, now) {
  const text = typed.trim().replace(/^@/, '');
  const word = text.toLowerCase();
  if (word === 'now') return now;
  if (word === 'today') return now - now % DAY;
  if (word === 'yesterday') return now - now % DAY - DAY;
  const [, count, unit] = AGO.exec(word) ?? [];
  if (unit) return now - count * UNITS[unit[0]];
  const plain = unescaped(text);
  if (isInteger(plain)) return Number(plain) <= MAX_MILLISECONDS ? Number(plain) : undefined;
  return parseInstant(plain);
}

function parseInstant(text) {
  const match = INSTANT.exec(text);
  if (!match) return undefined;
  const [year, month, day, hour, minute, second, , , zoneHour, zoneMinute, zoneSecond] = match.slice(1).map((digits) => Number(digits ?? 0));
  const [hasHour, fraction, sign] = [match[4], match[7] ?? '', match[8]];
  if (sign && !hasHour) return undefined; // 2024-03-01-10 is how an hour partition is spelled

  // Date takes fewer years than Iceberg does, but the calendar repeats every 400, which are 146,097 days.
  const cycles = Math.floor((year - 2000) / 400);
  const date = new Date(Date.UTC(year - 400 * cycles, month - 1, day));
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day || hour > 23 || minute > 59 || second > 59) return undefined;
  const clock = (hours, minutes, seconds) => hours * UNITS.h + minutes * UNITS.m + seconds * UNITS.s;
  const offset = clock(zoneHour, zoneMinute, zoneSecond) * (sign === '-' ? -1 : 1);
  return date.getTime() + cycles * 146_097 * DAY + clock(hour, minute, second) + Number(fraction.padEnd(3, '0').slice(0, 3)) - offset;
}

// unescaped undoes percent-encoding, and leaves alone a text that is not so encoded.
function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
