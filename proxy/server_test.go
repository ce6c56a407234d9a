package proxy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

func (s *testServer) awaitQuestions(count int) {
	s.t.Helper()
	eventually(s.t, "the statements started", func() bool { return s.questions.Load() >= int64(count) })
}

func (s *testServer) awaitConnections(count int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(count, " connections were left"), func() bool { return s.connections() == count })
}

func TestHangingUpCancels(t *testing.T) {
	server, client := certificates()
	s := start(t, "", Config{TLS: server})
	for i, leave := range []func(*rawClient){
		func(c *rawClient) { c.command(mysql.COM_QUERY, spinning) },
		func(c *rawClient) { c.command(mysql.COM_QUERY, endless); c.receive() },
		func(c *rawClient) { c.command(mysql.COM_QUERY, spinning); c.command(mysql.COM_QUIT) },
	} {
		for j, c := range []*rawClient{s.dial(), s.dial().startTLS(client)} {
			expect(t, c.loginAs("admin", adminPassword), "OK")
			leave(c)
			s.awaitQuestions(2*i + j + 1)
			c.Close()
		}
		s.awaitConnections(0) // which takes the end of their statements
	}
}

func TestCommandsSentAheadSurviveTheWatch(t *testing.T) {
	c := start(t, fmt.Sprint("timeout=", 4*watchDelay), Config{}).login()
	long := "SET timeout = 'none'" + strings.Repeat(" ", 2*readAhead)
	c.command(mysql.COM_QUERY, spinning)
	c.command(mysql.COM_PING)
	c.command(mysql.COM_QUERY, long)
	expect(t, c.answer(), "Error 3024")
	expect(t, c.answer(), "OK")
	if answer := c.answer(); answer != "OK" && !strings.HasPrefix(answer, "Error 3024") {
		t.Error(answer)
	}
}

func TestKill(t *testing.T) {
	s := start(t, "", Config{}, "CREATE USER ann IDENTIFIED BY 'hers'")
	victim, killer, ann := s.login(), s.login(), s.dial()
	expect(t, ann.loginAs("ann", "hers"), "OK")
	running := func() bool {
		return killer.query(fmt.Sprint("SELECT info FROM information_schema.processlist WHERE id = ", victim.id)) == spinning
	}
	victim.command(mysql.COM_QUERY, spinning)
	eventually(t, "the statement ran", running)
	if answer := ann.do(mysql.COM_PROCESS_KILL, victim.id); !strings.HasPrefix(answer, "Error") || !running() {
		t.Errorf("another user's kill gave %s", answer)
	}
	expect(t, killer.query(fmt.Sprint("KILL QUERY ", victim.id)), "OK")
	expect(t, victim.answer(), "Error 1317 (70100)")
	expect(t, victim.query("SELECT CONNECTION_ID()"), fmt.Sprint(victim.id))

	victim.command(mysql.COM_QUERY, endless) // which it does not read
	victim.receive()
	expect(t, killer.do(mysql.COM_PROCESS_KILL, victim.id), "OK")
	expect(t, killer.query(fmt.Sprint("KILL CONNECTION ", ann.id)), "OK")
	expect(t, ann.answer(), hungUp)
	s.awaitConnections(1)
	expect(t, killer.query("SELECT count(*) FROM information_schema.processlist"), "1")
}

func TestLimitOnConnections(t *testing.T) {
	s := start(t, "", Config{MaxConnections: 2})
	first, _ := s.login(), s.login()
	expect(t, s.dial().loginAs("admin", adminPassword), "Error 1040 (08004)")
	first.Close()
	s.awaitConnections(1)

	oldest := s.dial()
	for range 10 {
		s.dial()
	}
	expect(t, oldest.answer(), hungUp)
	s.awaitConnections(3)
	expect(t, s.login().query("SELECT 'in spite of the silent ones'"), "in spite of the silent ones")
}

func TestTimeouts(t *testing.T) {
	const short = 400 * time.Millisecond
	s := start(t, "", Config{LoginTimeout: short})
	expect(t, s.dial().answer(), hungUp)

	s = start(t, fmt.Sprint("timeout=", 2*short), Config{IdleTimeout: short})
	c := s.dial()
	c.send(loginMessage("admin", mysql.AUTH_NATIVE_PASSWORD, mysql.CalcNativePassword(c.challenge, []byte(adminPassword))))
	c.command(mysql.COM_QUERY, spinning)
	expect(t, c.answer(), "OK")
	expect(t, c.answer(), "Error 3024") // to wait for an answer is not to be idle
	expect(t, c.answer(), hungUp)

	s = start(t, "", Config{StallTimeout: short})
	patient, halfway, deaf := s.login(), s.login(), s.login()
	must(halfway.Write(packet(0, message(mysql.COM_QUERY, "SELECT 1"))[:7]))
	deaf.command(mysql.COM_QUERY, endless)
	s.awaitConnections(1)
	expect(t, patient.do(mysql.COM_PING), "OK")
}

func TestLimitOnPackets(t *testing.T) {
	s := start(t, "", Config{MaxPacket: 1000})
	c := s.login()
	expect(t, c.query("SELECT 1"+strings.Repeat(" ", 991)), "1")
	expect(t, c.query("SELECT 1"+strings.Repeat(" ", 992)), "Error 1153 (08S01)")
	expect(t, c.answer(), hungUp)
	expect(t, ask(s.open(""), "SELECT 1"+strings.Repeat(" ", 20<<20)), "Error 1153 (08S01)")

	stranger := start(t, "", Config{}).dial()
	must(stranger.Write(message(uint32(maxLoginPacket+1) | 1<<24))) // the header alone
	expect(t, stranger.answer(), "Error 1153")
}

func TestVariablesReportTheServersLimits(t *testing.T) {
	s := start(t, "", Config{MaxPacket: 4096, IdleTimeout: 90*time.Minute + time.Second/2, StallTimeout: 45 * time.Second})
	c := s.login()
	for variable, want := range map[string]string{
		"max_allowed_packet": "4096", "GLOBAL.max_allowed_packet": "4096", "wait_timeout": "5400", "interactive_timeout": "5400",
		"net_read_timeout": "45", "net_write_timeout": "45",
	} {
		expect(t, c.query("SELECT @@"+variable), want)
	}
	// Told to ask the server, this client sends a long parameter in pieces that fit.
	expect(t, ask(s.open("maxAllowedPacket=0"), "SELECT length(?)", strings.Repeat("x", 4090)), "4090")
}

func TestMalformedPacketsCloseOnlyTheirConnection(t *testing.T) {
	s := start(t, "", Config{})
	bystander := s.login()
	check := func(c *rawClient, sent []byte, want string) {
		t.Helper()
		must(c.Write(sent))
		expect(t, c.answer(), want)
		expect(t, c.answer(), hungUp)
		expect(t, bystander.query("SELECT 'unharmed'"), "unharmed")
	}
	valid := loginMessage("admin", mysql.AUTH_NATIVE_PASSWORD, make([]byte, 20))
	for _, body := range [][]byte{nil, valid[:3], valid[:32], valid[:45], make([]byte, 100), loginMessage(strings.Repeat("x", 2000), "", nil)} {
		check(s.dial(), packet(1, body), "Error 1043")
	}
	check(s.dial(), packet(7, valid), "Error 1156")
	check(s.dial(), []byte("GET / HTTP/1.1\r\n\r\n"), "Error 1156")
	check(s.login(), packet(3, message(mysql.COM_PING)), "Error 1156")

	execute := message(mysql.COM_STMT_EXECUTE, uint32(1), byte(0), uint32(1))
	for _, body := range [][]byte{
		nil, {mysql.COM_STMT_EXECUTE}, {mysql.COM_STMT_CLOSE, 1}, {mysql.COM_SET_OPTION}, {mysql.COM_PROCESS_KILL, 1}, {mysql.COM_CHANGE_USER},
		message(mysql.COM_STMT_SEND_LONG_DATA, uint32(1)), execute, message(execute, newTypes),
		message(execute, newTypes, uint16(mysql.MYSQL_TYPE_LONGLONG), int32(1)),
		message(execute, newTypes, uint16(mysql.MYSQL_TYPE_STRING), "\xfe", int64(-1)),
		message(execute, newTypes, uint16(mysql.MYSQL_TYPE_STRING), "\xfb"),
		message(execute, newTypes, uint16(mysql.MYSQL_TYPE_DATE), counted("12345")),
	} {
		c := s.login()
		c.prepare("SELECT ?")
		check(c, packet(0, body), "Error 1835")
	}
}

func TestShutdownDrains(t *testing.T) {
	s := start(t, "", Config{})
	stranger, idler, reader := s.dial(), s.login(), s.login()
	// The sockets cannot hold this much, so the statement runs until the client has read it.
	const rows = 100_000
	reader.command(mysql.COM_QUERY, fmt.Sprintf("SELECT repeat('x', 200) FROM range(%d)", rows))
	s.awaitQuestions(1)
	done := make(chan error)
	go func() { done <- s.Shutdown(t.Context()) }()
	expect(t, stranger.answer(), hungUp)
	expect(t, idler.answer(), hungUp)
	if err := s.open("").Ping(); err == nil {
		t.Error("a new connection was accepted")
	}
	expect(t, fmt.Sprint(strings.Count(reader.answer(), "x")), fmt.Sprint(200*rows))
	expect(t, reader.answer(), hungUp)
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestShutdownCancelsWhatOutlastsIt(t *testing.T) {
	s := start(t, "", Config{})
	s.login().command(mysql.COM_QUERY, spinning)
	s.login().command(mysql.COM_QUERY, endless)
	s.awaitQuestions(2)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := s.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) || s.connections() != 0 {
		t.Errorf("got %v, with %d connections left", err, s.connections())
	}
}
