// Package postgres keeps a store in PostgreSQL, for several replicas of which one leads.
//
// A Replica watches the database and keeps a mark outside it. The one that holds the advisory lock begins a Term,
// which is the only way to read or write the store. Each commit tests that its term is still the latest.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// callTimeout bounds a round trip. A term that ends cuts its calls short sooner.
	callTimeout = 30 * time.Second
	// bytesPerSecond is the slowest link that a large commit is given time for.
	bytesPerSecond = 1 << 20
	// oldestServer is the first with idle_session_timeout.
	oldestServer = 14
)

// UnfitError is a database that trying again will not make usable.
type UnfitError struct{ Reason string }

func (e *UnfitError) Error() string { return e.Reason }

func unfit(format string, args ...any) error {
	return &UnfitError{Reason: fmt.Sprintf(format, args...)}
}

func isUnfit(err error) bool {
	_, found := errors.AsType[*UnfitError](err)
	return found
}

// codeOf is the SQLSTATE of an error that the server sent, and otherwise empty.
func codeOf(err error) string {
	refused, found := errors.AsType[*pgconn.PgError](err)
	if !found {
		return ""
	}
	return refused.Code
}

// parseURL never quotes the URL, in which a misplaced password could be anywhere.
func parseURL(url string) (*pgx.ConnConfig, error) {
	const example = "postgres://USER@HOST:5432/DATABASE"
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, unfit("the database's URL must look like %s", example)
	}
	lastAt := strings.LastIndexByte(rest, '@')
	if lastAt >= 0 && strings.ContainsAny(rest[:lastAt], "@/?#") {
		return nil, unfit("the database's URL has an @ in the wrong place; in a user or password, write @ / ? # as %%40 %%2F %%3F %%23")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, unfit("the database's URL cannot be used; it must look like %s, with valid options and readable certificate files", example)
	}
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "indoubt"
	}
	return config, nil
}

// describe names a database without its user or password.
func describe(config *pgx.ConnConfig) string {
	database := config.Database
	if database == "" {
		database = config.User
	}
	if strings.HasPrefix(config.Host, "/") {
		return fmt.Sprintf("postgres:///%s?host=%s&port=%d", database, config.Host, config.Port)
	}
	return fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), database)
}

// sessionSettings override whatever the server, the role or the URL says.
// The planner is held to the index, since a plan that was made for an empty table would otherwise outlive its emptiness.
const sessionSettings = `
	SET synchronous_commit = on;
	SET client_min_messages = warning;
	SET default_transaction_isolation = 'read committed';
	SET statement_timeout = '1h';
	SET lock_timeout = '30s';
	SET idle_in_transaction_session_timeout = 0;
	SET search_path = pg_catalog;
	SET plan_cache_mode = force_generic_plan;
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET enable_hashjoin = off;
	SET enable_mergejoin = off;
	SET max_parallel_workers_per_gather = 0;
	SET jit = off;
`

// connection is one session, for one goroutine at a time.
type connection struct {
	*pgx.Conn
	// warning is the first that the server has given since it was cleared.
	warning string
}

// connect opens a session that the server ends once it has been idle for idleMax, unless that is zero.
func (r *Replica) connect(ctx context.Context, idleMax time.Duration) (*connection, error) {
	c := &connection{}
	config := r.config.Copy()
	config.OnNotice = c.notice
	if config.ConnectTimeout == 0 {
		// It holds for each of the URL's hosts in turn.
		config.ConnectTimeout = r.options.Patience
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	c.Conn, err = pgx.ConnectConfig(ctx, config)
	const invalidAuthorisation = "28"
	if strings.HasPrefix(codeOf(err), invalidAuthorisation) {
		return nil, unfit("%v", err)
	}
	if err != nil {
		return nil, err
	}
	passArraysAsBytes(c.TypeMap())
	if err := c.configure(ctx, idleMax, r.options.Patience); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) configure(ctx context.Context, idleMax, timeout time.Duration) error {
	var major int
	version := c.PgConn().ParameterStatus("server_version")
	_, _ = fmt.Sscanf(version, "%d", &major)
	if major < oldestServer {
		return unfit("the server is PostgreSQL %s, and indoubt needs %d or later", version, oldestServer)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := c.Exec(ctx, fmt.Sprintf("%s SET idle_session_timeout = %d", sessionSettings, idleMax.Milliseconds()))
	return err
}

func (c *connection) notice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	// That routine warns of a vacuum that is overdue, which takes nothing from a commit.
	if notice.SeverityUnlocalized == "WARNING" && notice.Routine != "GetNewTransactionId" && c.warning == "" {
		c.warning = notice.Message
	}
}

// commit runs a batch that ends a transaction.
// If its wait for a synchronous standby is cancelled, PostgreSQL warns and reports success, though the standby may lack the commit.
func (c *connection) commit(ctx context.Context, batch *pgx.Batch) error {
	c.warning = ""
	if err := c.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if c.warning != "" {
		return fmt.Errorf("PostgreSQL warned of the commit: %s", c.warning)
	}
	return nil
}

func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Close(ctx)
}
