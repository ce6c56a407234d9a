package s3

import (
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

type options struct {
	awsconfig.Options
	pathStyle *bool // nil to use it with any endpoint but AWS's own
	payer     types.RequestPayer
}

func parseOptions(config sources.Config) (o options, err error) {
	if o.Options, err = awsconfig.Parse(config.Options, config.Values); err != nil {
		return o, err
	} else if o.pathStyle, err = awsconfig.Flag(config.Options, "path_style"); err != nil {
		return o, err
	}
	pays, err := awsconfig.Flag(config.Options, "requester_pays")
	if pays != nil && *pays {
		if o.payer = types.RequestPayerRequester; o.Anonymous {
			return o, sqlerr.New(sqlerr.Invalid, "the option anonymous rules out role_arn and requester_pays")
		}
	}
	return o, err
}
