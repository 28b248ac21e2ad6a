/* Records the session's path for this origin, and takes a request without one to it. See auth.py. */

const SESSION_KEY = "pagekin-session-path";
const REFERRER_KEY = "pagekin-referrer";
const { root: ROOT, unauthenticated } = $("meta[name=session]").dataset;

/** Returns the referrer of the navigation, from before any redirect to the session's path. */
function popReferrer() {
  const referrer = sessionStorage.getItem(REFERRER_KEY) ?? document.referrer;
  sessionStorage.removeItem(REFERRER_KEY);
  return referrer;
}

if (unauthenticated === undefined) {
  localStorage.setItem(SESSION_KEY, ROOT);
} else {
  const sessionPath = localStorage.getItem(SESSION_KEY);
  if (sessionPath && sessionPath !== ROOT) {
    const path = location.pathname.slice(ROOT.length);
    sessionStorage.setItem(REFERRER_KEY, document.referrer);
    location.replace(sessionPath + path + location.search + location.hash);
  } else {
    opener?.postMessage({ type: "unauthenticated" }, "*");
  }
}
