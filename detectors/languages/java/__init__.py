"""Java, with JUnit, AssertJ, Hamcrest and Mockito, built by Maven or Gradle."""
