"""What Java and its common libraries call things."""

from ..apis import (
    Apis,
    Environment,
    Equality,
    Errors,
    Exits,
    Harness,
    Outside,
    Silencer,
    UnderTest,
    Verification,
)

APIS = Apis(
    errors=Errors(
        asserts=r"assert\b|(?:Objects\.)?requireNonNull\(|(?:Validate|Preconditions|Assert)\.",
        catches_all=r"catch\s*\(.*\b(?:Exception|RuntimeException|Throwable)\b",
        catch_methods=r"exceptionally|onErrorReturn",
    ),
    exits=Exits(
        calls=r"(?:java\.lang\.)?System\.exit|halt",
        main_guard=r"\bargs\b",
        at_exit=r"Runtime\.getRuntime\(\)\s*\.addShutdownHook",
        expected=r"SystemExit|SecurityManager",
    ),
    harness=Harness(
        tests=r"@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b|\bvoid test",
        set_up=r"@(?:\w+\.)*Before\w*|\bvoid setUp\(",
        fixtures=r"@(?:\w+\.)*After\w*|\bvoid tearDown\(",
    ),
    under_test=UnderTest(
        variables=r"surefire\.[\w.]+|org\.gradle\.test\.worker|junit\.[\w.]+",
        runners=r"(?:org\.)?(?:junit|testng)[\w.]*|(?:org\.apache\.maven\.)?surefire[\w.]*",
        process=r"Class\.forName|\.loadClass\(|java\.class\.path|sun\.java\.command",
        stack=r"(?:.*\.)?getStackTrace|(?:java\.lang\.)?StackWalker\.getInstance",
    ),
    environment=Environment(
        calls=r"getenv|getProperty|setProperty|getOrDefault",
        mapping=r"System\.getenv\(\)",
        defaults=r"orElse|requireNonNullElse",
    ),
    outside=Outside(
        remote=r"\.(?:openConnection|openStream|getInputStream|send|exec|getForObject|newCall)\("
        r"|\b(?:ProcessBuilder|Socket|DriverManager"
        r"|(?:Connect|UnknownHost|SocketTimeout|SQL)Exception)\b",
        local=r"\bFiles\.|getResource|File(?:Reader|InputStream)|(?:File|Class)NotFound|NoSuchFile",
        missing=r"getenv|getProperty|[eE]xists\(",
        reads_files=r"read(?:String|AllBytes|AllLines)|lines|File(?:Reader|InputStream)?|Path\.of",
        mocks=r"(?:org\.mockito\.)?Mockito\.(?:mock|spy)",
    ),
    verification=Verification(
        settings={
            **dict.fromkeys(("setHostnameVerifier", "setDefaultHostnameVerifier"), (True,)),
            **dict.fromkeys(("hostnameVerifier", "setTrustAll", "loadTrustMaterial"), (True,)),
            "setVerifyHost": (False,),
        },
        names=r"NoopHostnameVerifier|ALLOW_ALL_HOSTNAME_VERIFIER|TrustAllStrategy"
        r"|InsecureTrustManagerFactory",
        methods=r"checkServerTrusted",
    ),
    equality=Equality(equal={"equals": True, "compareTo": 0}),
    logs=r"(?i:log\w*)\.|System\.(?:out|err)\.|\w+\.printStackTrace\(",
    placeholders=r"UnsupportedOperationException|NotImplemented",
    empty_values=r"(?:List|Set|Map)\.of\(\)|(?:Collections|Optional|Stream)\.empty\w*\(\)"
    r"|new (?:ArrayList|HashMap|HashSet)<\w*>\(\)|BigDecimal\.ZERO",
    file_silencers=(
        Silencer(r'@SuppressWarnings\(\{? *"(?:all|PMD|checkstyle:all)"'),
        Silencer(r"// *CHECKSTYLE[:. ] *OFF *$", heads_file=True),
    ),
    line_silencers=(
        Silencer(r"@Suppress(?:FB)?Warnings\b|// *CHECKSTYLE[:. ] *OFF", "checkstyle|spotbugs"),
        Silencer(r"// *NO(?:PMD|SONAR)", "pmd"),
    ),
)
