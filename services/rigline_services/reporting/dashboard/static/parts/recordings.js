// The recordings of a session, as `storage/sessions/ID` gives them.

/** Those that the session is measured from. The others are copies, or were superseded. */
export const partsOf = (session) => session.recordings.filter(({ part }) => part !== null);

/** The names of the session's events, with their labels. A name comes once for each part that has it. */
export const eventNames = (session) => partsOf(session).flatMap(({ counts }) => Object.keys(counts));
