package kinesis

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/smithy-go"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	// A shard allows five reads a second, and none for five seconds after a large one. So to be throttled is no failure for a while.
	firstPause, longestPause = 200 * time.Millisecond, time.Second
	maxIdlePages             = 64
)

var (
	errThrottled = errors.New("throttled")
	errExpired   = errors.New("expired")
)

type service struct {
	*awsconfig.Connector[*kinesis.Client]
	requester sources.Requester
	// turns has a lock for each shard, as a channel, since parallel reads would only throttle each other.
	turns sync.Map
}

// call makes one request about uri, as often as it takes.
func call[In, Out any](ctx context.Context, env formats.Env, s *service, uri string,
	operation func(*kinesis.Client, context.Context, In, ...func(*kinesis.Options)) (*Out, error), input In) (out *Out, err error) {
	request := func(ctx context.Context) error {
		session, err := s.Connect(ctx)
		if err != nil {
			return err
		} else if passing, err := session.CheckCredentials(ctx, ""); passing {
			return sources.Transient(err)
		} else if err != nil {
			return err
		} else if out, err = operation(session.Client, ctx, input); err != nil {
			return explain(session, err)
		}
		return nil
	}
	meter.Wait(ctx, func(ctx context.Context) {
		start := time.Now()
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			if err = s.requester.Do(ctx, env.Meter, uri, request); !errors.Is(err, errThrottled) || time.Since(start) > s.requester.Patience() {
				return
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	})
	return out, err
}

// explain gives the SDK's error a code, and marks it if another attempt may succeed.
func explain(session *awsconfig.Session[*kinesis.Client], err error) error {
	status := awsconfig.ResponseOf(err).StatusCode
	answer, isAnswer := errors.AsType[smithy.APIError](err)
	if status < http.StatusMultipleChoices || !isAnswer {
		passing, cause := awsconfig.ExplainNetwork(err)
		if passing {
			return sources.Transient(cause)
		}
		return cause
	}
	code := answer.ErrorCode()
	is := func(codes ...string) bool { return slices.Contains(codes, code) }
	failure := sqlerr.New(sqlerr.IO, "Kinesis answered %d, %s: %s", status, code, answer.ErrorMessage())
	// The words of a refusal are left out, since they may quote the signed request with its session token.
	refusal := sqlerr.New(sqlerr.Denied, "Kinesis answered %d, %s", status, code)
	switch {
	case is("ProvisionedThroughputExceededException", "LimitExceededException", "ThrottlingException", "KMSThrottlingException"):
		return sqlerr.New(sqlerr.IO, "Kinesis has %w the requests for as long as the option stall_timeout allows", errThrottled)
	case is("ExpiredIteratorException"):
		return sqlerr.New(sqlerr.IO, "the shard's iterator has %w", errExpired)
	case is("ExpiredTokenException", "ExpiredToken"):
		session.Renew()
		return sources.Transient(refusal)
	case is("AccessDeniedException", "KMSAccessDeniedException", "UnrecognizedClientException", "InvalidSignatureException",
		"IncompleteSignatureException", "MissingAuthenticationTokenException"), status == http.StatusForbidden, status == http.StatusUnauthorized:
		return refusal
	case is("ResourceNotFoundException"):
		failure.Code = sqlerr.NotFound
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return sources.Transient(failure)
	}
	return failure
}

// pageCount ends a run of pages that lead nowhere.
type pageCount struct{ idle int }

func (c *pageCount) add(progress bool, uri string) error {
	if c.idle++; progress {
		c.idle = 0
	} else if c.idle >= maxIdlePages {
		return sqlerr.New(sqlerr.IO, "Kinesis gives one empty page after another").InFile(uri)
	}
	return nil
}
