package server

import (
	"context"
	"fmt"

	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/svmtree/svmtree/internal/compute"
	"github.com/svmtree/svmtree/internal/jobs"
	"github.com/svmtree/svmtree/internal/registry"
	"github.com/svmtree/svmtree/internal/rollout"
	"github.com/svmtree/svmtree/internal/store"
)

// parts is what stands behind the handlers.
type parts struct {
	store  *store.Store
	models *rollout.Manager
	queue  *jobs.Queue
}

// openParts returns once the models that aliases point to are in memory.
func (s *Server) openParts(ctx context.Context) (p parts, err error) {
	if p.store, err = store.Open(ctx, s.config.Store); err != nil {
		return p, fmt.Errorf("--store: %w", err)
	}
	if p.models, err = s.loadModels(ctx, p.store); err == nil {
		p.queue, err = s.newQueue(p.store, p.models)
	}
	if err != nil {
		p.store.Close()
		return p, err
	}
	s.metrics.WatchState(p.store, p.models, p.queue)
	s.metrics.WatchServing(func() bool {
		health, _ := s.health.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return s.config.Role != RoleTrain && health.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING
	})
	s.metrics.WatchSplits(p.models)
	return p, nil
}

func (s *Server) loadModels(ctx context.Context, from *store.Store) (*rollout.Manager, error) {
	imports := s.config.datasetLimits()
	imports.Bytes = s.config.Limits.ModelBytes
	models := &rollout.Manager{Store: from, Limits: imports, Log: s.log, KeepVersions: s.config.KeepVersions}
	models.Registry = registry.New(from, registry.Config{
		Log:         s.log,
		MemoryBytes: s.config.ModelMemory,
		Lazy:        s.config.Role == RoleTrain,
		Observe: func(loaded *registry.Loaded) registry.Observer {
			return s.metrics.LoadModel(loaded.Name, loaded.Version, loaded.Model)
		},
	})
	if s.config.ImportDir != "" {
		if err := models.ImportDir(ctx, s.config.ImportDir); err != nil {
			return nil, fmt.Errorf("--import-dir: %w", err)
		}
	}
	return models, models.Registry.Refresh(ctx)
}

func (s *Server) newQueue(in *store.Store, models *rollout.Manager) (*jobs.Queue, error) {
	config := jobs.Config{
		Log:        s.log,
		Budget:     compute.New(s.config.Cores, s.config.TrainMemory),
		Limits:     s.config.datasetLimits(),
		ModelBytes: s.config.Limits.ModelBytes,
		MaxQueued:  s.config.MaxQueuedJobs,
		Lease:      s.config.JobLease,
		Retention:  s.config.JobRetention,
		Finished:   s.metrics.JobFinished,
	}
	if s.config.Role != RoleServe {
		config.Workers = s.config.TrainJobs
	}
	return jobs.New(in, models, config)
}
