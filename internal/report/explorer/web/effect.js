// What a commit did to rows, in words that claim no more than metadata tells. effect.go works it out.

// briefEffect is for the timeline.
function briefEffect({ same, added, written, deleted, atMost, keys }) {
  return [
    same && h('span.faint', 'same rows'),
    added && h('span.green', `+${brief(added)}`),
    written && h('span.blue', `wrote ${brief(written)}`),
    // Beside rows that may be copies, the bound says next to nothing.
    deleted && !written && h('span.red', atMost ? `≤${brief(deleted)} deleted` : `−${brief(deleted)}`),
    keys && h('span.amber', `−${brief(keys)} ${keys === 1 ? 'key' : 'keys'}`),
  ].filter(Boolean);
}

// effectSentence is empty if nothing is known.
function effectSentence({ same, added, written, deleted, atMost, keys }) {
  const text = [
    same && 'the same rows, in other files',
    added && `${plural(added, 'row')} added`,
    written && `${plural(written, 'row')} written`,
    deleted && `${atMost ? 'at most ' : ''}${plural(deleted, 'row')} ${written ? 'replaced' : 'deleted'}`,
    keys && `the rows of ${plural(keys, 'key')} deleted`,
  ].filter(Boolean).join(', ');
  return text.replace(/^./, (first) => first.toUpperCase());
}

function effectHeadline(effect) {
  const { written, atMost, keys } = effect;
  const doubts = [
    written ? 'The new files may repeat rows of the removed ones.' : atMost && 'Some of those may have been deleted before.',
    keys && 'A key may match any number of rows.',
  ].filter(Boolean);
  return h('.effect', h('p.big', { id: 'effect' }, effectSentence(effect) || 'No row written or deleted'),
    doubts.length > 0 && note(doubts.join(' '), !bundled && [' ', link({ view: 'changes' }, 'Changes'), ' has the exact counts.']));
}
