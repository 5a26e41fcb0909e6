package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/clock"
	"github.com/indoubt/indoubt/reconciler/internal/accounts"
	"github.com/indoubt/indoubt/reconciler/internal/alerts"
	"github.com/indoubt/indoubt/reconciler/internal/bulk"
	"github.com/indoubt/indoubt/reconciler/internal/compare"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/destinations"
	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/reconciler/internal/drafts"
	"github.com/indoubt/indoubt/reconciler/internal/events"
	"github.com/indoubt/indoubt/reconciler/internal/evidence"
	"github.com/indoubt/indoubt/reconciler/internal/feed"
	"github.com/indoubt/indoubt/reconciler/internal/gateway"
	"github.com/indoubt/indoubt/reconciler/internal/intents"
	"github.com/indoubt/indoubt/reconciler/internal/notify"
	"github.com/indoubt/indoubt/reconciler/internal/posts"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
	"github.com/indoubt/indoubt/reconciler/internal/rename"
	"github.com/indoubt/indoubt/reconciler/internal/status"
	"github.com/indoubt/indoubt/reconciler/internal/tasks"
	"github.com/indoubt/indoubt/reconciler/internal/tokens"
	"github.com/indoubt/indoubt/reconciler/internal/upkeep"
	"github.com/indoubt/indoubt/reconciler/internal/users"
	"github.com/indoubt/indoubt/reconciler/internal/view"
	"github.com/indoubt/indoubt/reconciler/internal/webhooks"
	"github.com/indoubt/indoubt/storage"
	"github.com/indoubt/indoubt/storage/secrets"
)

// Options says where and how a service runs. Only Home is needed.
type Options struct {
	Home    string
	Version string
	// Gateway is the address at which the host serves the gateway, if it does.
	Gateway string
	// Listen is the URL at which the host serves users, if it does.
	Listen string
	// SecretsKey, if set, has secrets sealed in the store in place of the keyring.
	SecretsKey *SecretsKey
	Log        *slog.Logger
	// Now and Keyring stand in for the machine's.
	Now     func() queue.Moment
	Keyring secrets.Keyring
	// OpenStore, if set, gives a store in place of the home's file. The service closes it.
	OpenStore func(storage.Options) (*storage.Store, error)
}

// Service owns a home's store and runs its reconciler. The work is done by its parts, in reconciler/internal.
type Service struct {
	options Options
	user    string
	// folder has the destinations, settings and tokens, and files changes them. For a replica it is not the home.
	folder string
	files  disk.Files
	// leading is nil without replicas.
	leading func() bool

	// env is what every part is given.
	env        core.Env
	tasks      *tasks.Group
	store      *storage.Store
	tokens     *tokens.Checker
	secrets    *secrets.Store
	reconciler *reconciler.Reconciler

	registry *registry.Registry
	feed     *feed.Feed
	alerts   *alerts.Alerter
	events   *events.Log
	notifier *notify.Notifier
	reader   *view.Reader
	intents  *intents.Writer

	destinations *destinations.Manager
	renamer      *rename.Renamer
	connector    *accounts.Connector
	gateway      *gateway.Gateway
	comparer     *compare.Comparer
	importer     *evidence.Importer
	webhooks     *webhooks.Receiver
	reporter     *status.Reporter

	bulks  *bulk.Runner
	desk   *drafts.Desk
	poster *posts.Poster
	upkeep *upkeep.Keeper
	users  *users.Book

	// done is closed once the service has stopped and its attempts have their outcomes.
	done chan struct{}
	// unfinished says what was lost at the stop. It is set before done is closed.
	unfinished error
}

var _ Operations = (*Service)(nil)

// Open takes over a home, creating it if need be, and starts reconciling. It gives storage.ErrLocked if another process has it.
func Open(options Options) (*Service, error) {
	s := newService(options)
	if err := os.MkdirAll(registry.Folder(options.Home), 0o700); err != nil {
		return nil, fmt.Errorf("create the home: %w", err)
	}
	table := new(registry.Table)
	store, err := s.options.openStore(table.Admit)
	if err != nil {
		return nil, err
	}
	return s.begin(store, table)
}

func newService(options Options) *Service {
	if options.Now == nil {
		options.Now = clock.Now
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	return &Service{options: options, user: localUser(), folder: options.Home, files: disk.Plain{}, done: make(chan struct{})}
}

// begin takes over from the store's last service, and starts reconciling. If it fails, it closes the store.
func (s *Service) begin(store *storage.Store, table *registry.Table) (*Service, error) {
	s.wire(store, table)
	if err := s.recover(); err != nil {
		s.tasks.Stop()
		s.tasks.Wait()
		return nil, errors.Join(err, s.store.Close())
	}
	s.start()
	go s.finish()
	return s, nil
}

func (o Options) openStore(admit func(destination string) error) (*storage.Store, error) {
	if o.OpenStore != nil {
		return o.OpenStore(storage.Options{Now: o.Now, Admit: admit})
	}
	return upkeep.OpenStore(o.Home, o.Now, admit)
}

// wire makes the parts, and gives each what it needs of the others. It starts nothing.
func (s *Service) wire(store *storage.Store, table *registry.Table) {
	options := s.options
	s.store = store
	s.tasks = tasks.New()
	s.env = core.Env{
		Store: core.Store{Store: store}, Tasks: s.tasks, Now: options.Now, Log: options.Log, Home: s.folder, Files: s.files, User: s.user,
	}
	// The parts that run commands, read secrets or name the home want the machine's own.
	onMachine := s.env
	onMachine.Home = options.Home
	s.secrets = options.secrets(store)
	s.reconciler = reconciler.New(reconciler.Options{
		Store: store, Now: options.Now, Log: options.Log,
		Refresh:  func(name string) { s.registry.Refresh(name) },
		OnHealth: s.healthChanged,
		Leading:  s.leading,
	})
	s.feed = feed.New(feed.Needs{
		Load:    func(id queue.ID) (*queue.Intent, error) { return s.registry.LoadIntent(id) },
		Stopped: s.done,
	})
	s.registry = registry.New(registry.Needs{
		Env: s.env, Table: table, Loop: s.reconciler, Secrets: s.secrets, Version: options.Version, StatusChanged: s.feed.StatusChanged,
	})
	s.upkeep = upkeep.New(upkeep.Needs{
		Env: s.env, Loop: s.reconciler, Registry: s.registry, Secrets: s.secrets, StatusChanged: s.feed.StatusChanged,
		AlertFailure:     func() string { return s.alerts.LastFailure() },
		ReceiverFailures: func(current notify.Settings) []string { return s.notifier.Warnings(current) },
	})
	s.users = &users.Book{Store: s.env.Store, Home: options.Home, Now: options.Now}
	s.tokens = &tokens.Checker{Home: s.folder}
	s.events = &events.Log{Env: s.env}
	s.notifier = notify.New(notify.Needs{
		Env: onMachine, Events: s.events, Secrets: s.secrets, Settings: s.upkeep.Receivers, StatusChanged: s.feed.StatusChanged,
	})
	s.alerts = alerts.New(alerts.Needs{
		Env: onMachine, Publish: s.feed.AlertRaised, Command: s.upkeep.AlertCommand, CommandFile: upkeep.SettingsFile, Chat: s.notifier.Chat,
	})
	s.reader = &view.Reader{Env: s.env, Loop: s.reconciler, Registry: s.registry}
	s.intents = &intents.Writer{Env: s.env, Loop: s.reconciler, Registry: s.registry, Feed: s.feed}
	s.bulks = &bulk.Runner{Env: s.env, Loop: s.reconciler, Registry: s.registry, Reader: s.reader, Feed: s.feed}
	s.desk = &drafts.Desk{Env: s.env, Loop: s.reconciler, Registry: s.registry, Secrets: s.secrets}
	s.poster = posts.New(posts.Needs{
		Env: s.env, Loop: s.reconciler, Registry: s.registry, Intents: s.intents, Drafts: s.desk, Feed: s.feed, Alerts: s.alerts,
	})
	s.destinations = &destinations.Manager{Env: s.env, Loop: s.reconciler, Registry: s.registry, Secrets: s.secrets}
	s.gateway = &gateway.Gateway{Env: s.env, Loop: s.reconciler, Registry: s.registry, Intents: s.intents}
	s.comparer = &compare.Comparer{Env: s.env, Loop: s.reconciler, Registry: s.registry}
	s.importer = &evidence.Importer{Env: s.env, Loop: s.reconciler, Registry: s.registry}
	s.webhooks = webhooks.New(webhooks.Needs{Env: s.env, Loop: s.reconciler, Registry: s.registry})
	s.renamer = &rename.Renamer{
		Env: s.env, Loop: s.reconciler, Registry: s.registry, Secrets: s.secrets, StatusChanged: s.feed.StatusChanged,
		Drafts:      drafts.Shelf,
		MoveRecords: webhooks.Rename,
		PostsMoved:  s.poster.Wake,
	}
	s.connector = &accounts.Connector{
		Env: s.env, Registry: s.registry, Destinations: s.destinations, Secrets: s.secrets, Remove: s.renamer.Remove,
	}
	s.reporter = &status.Reporter{
		Env: onMachine, Loop: s.reconciler, Registry: s.registry, Version: options.Version, Gateway: options.Gateway,
		StartedAt:   options.Now().Wall,
		Warnings:    s.upkeep.Warnings,
		Webhooks:    s.webhooks.Address,
		UnmadeSteps: s.poster.UnmadeSteps,
		PostsAsking: s.poster.Asking,
	}

	store.Subscribe(s.feed.IntentsChanged)
	store.Subscribe(s.alerts.IntentsChanged)
	store.Subscribe(s.webhooks.IntentsChanged)
	store.Subscribe(s.events.IntentsChanged)
}

func (s *Service) healthChanged(name string) {
	s.feed.StatusChanged()
	s.alerts.HealthChanged(name, s.reconciler.Health(name))
}

// start begins the background work.
func (s *Service) start() {
	// First, so that a post with a stale date is held back before it can be sent.
	s.poster.Start()
	s.tasks.Go(s.reconciler.Run)
	s.tasks.Go(s.alerts.Run)
	s.tasks.Go(s.webhooks.Run)
	s.tasks.Go(s.notifier.Run)
	s.destinations.Start()
	s.upkeep.Start()
}

func (s *Service) recover() error {
	resumeRenames, err := s.renamer.CloseUnfinished()
	if err != nil {
		return err
	}
	s.registry.Start()
	if err := s.intents.IdentifyOld(); err != nil {
		return err
	}
	if err := s.reconciler.Recover(); err != nil {
		return err
	}
	resumeRenames()
	return s.bulks.StopOrphans()
}

func localUser() string {
	if account, err := user.Current(); err == nil && account.Username != "" {
		return account.Username
	}
	return cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "operator")
}

func (s *Service) finish() {
	s.tasks.Wait()
	s.unfinished = s.reconciler.Finish()
	close(s.done)
}

// Stop asks the service to finish its attempts and leave.
func (s *Service) Stop(context.Context) error {
	s.tasks.Stop()
	return nil
}

// Stopping is closed when the service has been asked to stop.
func (s *Service) Stopping() <-chan struct{} { return s.tasks.Context().Done() }

// Stopped is closed once the attempts that were in flight have their outcomes.
func (s *Service) Stopped() <-chan struct{} { return s.done }

// Close stops the service, waits for its attempts, and gives up the store.
func (s *Service) Close() error {
	s.tasks.Stop()
	<-s.done
	s.registry.Close()
	return errors.Join(s.unfinished, s.store.Close())
}

// Busy reports whether anything is scheduled or under way. It reads no store.
func (s *Service) Busy() bool {
	return s.reconciler.Outlook().Intents > 0 || s.poster.Busy() || s.registry.AnyClosed() || s.bulks.Busy() || s.notifier.Busy()
}
