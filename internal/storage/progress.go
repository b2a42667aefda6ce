package storage

import "context"

type progressKey struct{}

// WithProgress returns a context in which Progressed calls report, which must be quick and safe for concurrent use.
func WithProgress(ctx context.Context, report func()) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progressed tells whoever watches the transfer of ctx that data has moved.
func Progressed(ctx context.Context) {
	if report, ok := ctx.Value(progressKey{}).(func()); ok {
		report()
	}
}
