// The search box above the timeline.

function makeFinder() {
  const label = 'Go to a branch, tag, id or time';
  const input = h('input', { id: 'find', type: 'search', placeholder: label, 'aria-label': label, autocomplete: 'off', spellcheck: false, onkeydown });
  const answer = h('p.note', { id: 'found', role: 'status' });
  let found;

  function onkeydown(event) {
    const text = input.value.trim();
    if (event.key !== 'Enter' || event.isComposing || !text) return;
    const { commit, time, problem } = resolveRevision(text, Date.now());
    found = commit;
    answer.classList.toggle('red', !commit);
    replace(answer, problem, time !== undefined && `This is where main was at ${moment(time)} UTC.`);
    // Either way, what is typed next is a search of its own.
    if (!commit) return input.select();
    input.value = '';
    travel(commit.id);
    byId('timeline').focus();
  }

  function start() {
    input.focus();
    input.select();
  }

  // An answer is about one snapshot, and goes when another is selected.
  const follow = (commit) => commit !== found && replace(answer);
  return { element: h('.finder', input, answer), start, follow };
}
