package mimic

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// GitHubLogin is whose Token is.
const GitHubLogin = "writer"

// Issue is an issue, a pull request or a comment.
type Issue struct {
	Number              int
	Title, Body, Author string
	// On is the number of the issue that a comment is on.
	On                  string
	Closed, PullRequest bool
	CreatedAt           time.Time
}

// GitHub is the issues of one repository, under any name. It takes no key.
type GitHub struct {
	base
	issues  []Issue
	limited bool
}

// NewGitHub has no issues.
func NewGitHub() *GitHub {
	g := &GitHub{}
	route := func(pattern string, handler http.HandlerFunc) {
		g.guarded(pattern, object{"message": "Bad credentials"}, func(w http.ResponseWriter, r *http.Request) {
			if !g.limited {
				handler(w, r)
				return
			}
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(g.now().Add(time.Minute).Unix(), 10))
			answer(w, http.StatusForbidden, object{"message": "API rate limit exceeded"})
		})
	}
	route("GET /user", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"id": 583231, "login": GitHubLogin})
	})
	for _, path := range []string{"/repos/{owner}/{repo}/issues", "/repos/{owner}/{repo}/issues/{on}/comments"} {
		route("POST "+path, g.create)
		route("GET "+path, g.list)
	}
	return g
}

// Issues lists everything that was made, oldest first.
func (g *GitHub) Issues() []Issue {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return slices.Clone(g.issues)
}

// Add makes an issue as someone else would.
func (g *GitHub) Add(issue Issue) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.add(issue)
}

// Limit turns the rate limit on or off.
func (g *GitHub) Limit(limited bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.limited = limited
}

func (g *GitHub) add(issue Issue) Issue {
	issue.Number, issue.CreatedAt = len(g.issues)+1, g.now()
	g.issues = append(g.issues, issue)
	return issue
}

func (g *GitHub) create(w http.ResponseWriter, r *http.Request) {
	given := parameters(r)
	issue := Issue{Title: selector.Scalar(given["title"]), Body: selector.Scalar(given["body"]), Author: GitHubLogin, On: r.PathValue("on")}
	if issue.On == "" && issue.Title == "" {
		answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
		return
	}
	answer(w, http.StatusCreated, g.add(issue).json())
}

func (i Issue) json() object {
	shown := object{
		"id": 9_000_000 + i.Number, "body": orNull(i.Body), "user": object{"login": i.Author},
		"html_url": "https://github.example/issues/" + strconv.Itoa(i.Number), "created_at": i.CreatedAt.UTC().Format(time.RFC3339),
	}
	if i.On == "" {
		shown["number"], shown["title"] = i.Number, i.Title
	}
	if i.PullRequest {
		shown["pull_request"] = object{}
	}
	return shown
}

// list gives issues newest first and comments oldest first.
func (g *GitHub) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("since"))
	all := []object{}
	for _, issue := range g.issues {
		if issue.On == r.PathValue("on") && !issue.CreatedAt.Before(since) && (!issue.Closed || query.Get("state") == "all") {
			all = append(all, issue.json())
		}
	}
	if r.PathValue("on") == "" {
		slices.Reverse(all)
	}
	size, page := pageSize(r, "per_page", 30, 100), pageSize(r, "page", 1, len(all)+1)
	if page*size < len(all) {
		linkNext(w, r, "page", strconv.Itoa(page+1))
	}
	answer(w, http.StatusOK, all[min((page-1)*size, len(all)):min(page*size, len(all))])
}
